#include "client/io/draws/bookkeeping.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <set>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "client/io/cell.h"
#include "client/io/table_column.h"
#include "client/io/text.h"
#include "core/exec/status_macros.h"

namespace localmass::io {
namespace {

using Words = std::initializer_list<absl::string_view>;

bool IsOneOf(absl::string_view name, Words words) {
  return absl::c_any_of(words, [&](absl::string_view word) {
    return absl::EqualsIgnoreCase(name, word);
  });
}

// "chain" for ArviZ's chain, R's .chain and Chain, and CmdStanPy's chain__.
absl::string_view Stem(absl::string_view name) {
  return absl::StripSuffix(absl::StripPrefix(name, "."), "__");
}

ColumnRole RoleOfStem(absl::string_view stem) {
  if (IsOneOf(stem, {"chain", "walker"})) return ColumnRole::kChain;
  if (IsOneOf(stem, {"draw", "iteration", "iter", "sample"}))
    return ColumnRole::kDrawNumber;
  return ColumnRole::kParameter;
}

bool IsTuringsStatistic(absl::string_view name) {
  return IsOneOf(
      name, {"n_steps", "is_accept", "acceptance_rate", "log_density",
             "hamiltonian_energy", "hamiltonian_energy_error",
             "max_hamiltonian_energy_error", "tree_depth", "numerical_error",
             "step_size", "nom_step_size", "is_adapt"});
}

bool IsTuringsDensity(absl::string_view name) {
  return IsOneOf(name, {"lp", "logprior", "loglikelihood", "logjoint"});
}

// Those of BEAST, RevBayes and MrBayes.
bool IsPhylogeneticDensity(absl::string_view name) {
  return IsOneOf(name,
                 {"posterior", "joint", "likelihood", "prior", "LnL", "LnPr"});
}

bool IsGetDistDensity(absl::string_view name) {
  return IsOneOf(name, {"like", "minusloglike", "-loglike", "minuslogpost",
                        "minuslogprior", "chi2"}) ||
         absl::StartsWithIgnoreCase(name, "minuslogprior__") ||
         absl::StartsWithIgnoreCase(name, "chi2__");
}

// The first column, unless pandas or R has put row names before it.
size_t FirstOwnColumn(const std::vector<std::string>& columns) {
  return columns.size() > 1 && IsUnnamed(columns[0]) && !IsUnnamed(columns[1])
             ? 1
             : 0;
}

// A model may use any one of these names, so a program's diagnostics are known
// only by the company that they keep.
void MarkDiagnostics(const std::vector<std::string>& columns,
                     std::vector<ColumnRole>& roles) {
  const bool from_turing = absl::c_count_if(columns, IsTuringsStatistic) >= 3 ||
                           (absl::c_linear_search(columns, "iteration") &&
                            absl::c_linear_search(columns, "chain") &&
                            absl::c_any_of(columns, IsTuringsDensity));
  const size_t first = FirstOwnColumn(columns);
  const bool from_phylogenetics =
      !columns.empty() &&
      IsOneOf(columns[first], {"state", "sample", "gen", "iteration"}) &&
      absl::c_count_if(columns, IsPhylogeneticDensity) >= 2;
  const bool from_getdist = IsGetDistChain(columns);
  for (size_t i = 0; i < columns.size(); ++i) {
    const std::string& name = columns[i];
    if ((from_turing && (IsTuringsStatistic(name) || IsTuringsDensity(name))) ||
        (from_phylogenetics && (i == first || IsPhylogeneticDensity(name))) ||
        (from_getdist && IsGetDistDensity(name))) {
      if (roles[i] == ColumnRole::kParameter)
        roles[i] = ColumnRole::kDiagnostic;
    }
  }
}

// A count among Stan's columns, such as a Bernoulli variable called "draw",
// takes few values in no order.
bool LooksDrawn(const TableColumn& column, size_t rows) {
  constexpr size_t kRowsPerValue = 16;
  return !column.SeldomFalls() && column.DistinctCells() * kRowsPerValue < rows;
}

// Leaves rows as they are unless their numbers tell their order.
void SortByNumber(const Table& table, size_t column,
                  std::vector<size_t>& rows) {
  std::vector<std::pair<double, size_t>> numbered;
  numbered.reserve(rows.size());
  for (const size_t row : rows) {
    const absl::StatusOr<double> number = ParseCell(table.Cell(row, column));
    if (!number.ok()) return;
    numbered.emplace_back(*number, row);
  }
  if (absl::c_is_sorted(numbered)) return;
  absl::c_sort(numbered);
  const auto tie = absl::c_adjacent_find(
      numbered,
      [](const auto& a, const auto& b) { return a.first == b.first; });
  if (tie != numbered.end()) return;
  for (size_t i = 0; i < rows.size(); ++i) rows[i] = numbered[i].second;
}

}  // namespace

std::vector<ColumnRole> RolesByName(const std::vector<std::string>& columns,
                                    NameSource names) {
  // Beside a program's .draw or draw__, a plain "draw" is the model's.
  std::set<std::string> marked_stems;
  for (const std::string& name : columns) {
    if (Stem(name) != name) marked_stems.insert(std::string(Stem(name)));
  }
  std::vector<ColumnRole> roles;
  roles.reserve(columns.size());
  for (const std::string& name : columns) {
    const bool is_the_models =
        Stem(name) == name &&
        (names == NameSource::kAModels || marked_stems.contains(name));
    roles.push_back(is_the_models ? ColumnRole::kParameter
                                  : RoleOfStem(Stem(name)));
  }
  if (names == NameSource::kAModels) return roles;
  const bool has_walkers = absl::c_linear_search(columns, "walker");
  for (size_t i = 0; i < columns.size(); ++i) {
    if (NamesRows(columns[i])) roles[i] = ColumnRole::kRowName;
    if (has_walkers && columns[i] == "step") roles[i] = ColumnRole::kDrawNumber;
  }
  MarkDiagnostics(columns, roles);
  return roles;
}

absl::StatusOr<std::vector<ColumnRole>> AssignRoles(
    const Table& table, absl::Span<const size_t> rows, NameSource names) {
  const std::vector<std::string>& columns = table.names();
  const bool has_stans_columns = absl::c_linear_search(columns, "lp__");
  std::vector<ColumnRole> roles = RolesByName(columns, names);
  for (size_t i = 0; i < columns.size(); ++i) {
    const TableColumn column(table, rows, i);
    ColumnRole& role = roles[i];
    if (role == ColumnRole::kDiagnostic) continue;
    if (table.has_names() && IsUnnamed(columns[i])) role = ColumnRole::kRowName;
    if (role != ColumnRole::kParameter &&
        (!column.HoldsLabels() ||
         (role == ColumnRole::kDrawNumber && has_stans_columns &&
          Stem(columns[i]) == columns[i] && LooksDrawn(column, rows.size())))) {
      role = ColumnRole::kParameter;
    }
    if (role != ColumnRole::kParameter && column.IsAllMissing())
      role = ColumnRole::kRowName;
    if (role == ColumnRole::kParameter) {
      if (i == FirstOwnColumn(columns) && i + 1 < columns.size() &&
          names == NameSource::kAnyones &&
          (column.Rises() ||
           (MayNameRows(columns[i]) && column.NumbersEachRow()))) {
        role = ColumnRole::kRowName;
      } else if (column.HoldsWords()) {
        role = ColumnRole::kWords;
      } else {
        continue;
      }
    }
    LOCALMASS_RETURN_IF_ERROR(column.CheckNumbering());
  }
  return roles;
}

std::vector<std::string> NotesOnRoles(const std::vector<std::string>& columns,
                                      absl::Span<const ColumnRole> roles) {
  std::vector<std::string> notes;
  std::vector<std::string> bookkeeping;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (roles[i] == ColumnRole::kParameter) continue;
    if (roles[i] == ColumnRole::kWords) {
      notes.push_back(
          absl::StrCat("Left out the column ",
                       columns[i].empty() ? absl::StrCat(i + 1) : columns[i],
                       ", which holds text."));
    } else if (!columns[i].empty()) {
      bookkeeping.push_back(columns[i]);
    } else if (i == 0) {
      notes.emplace_back(
          "Left out the first column, which names or counts the rows.");
    }
  }
  if (!bookkeeping.empty()) {
    notes.push_back(absl::StrCat(
        "Left out as bookkeeping: ", absl::StrJoin(bookkeeping, ", "),
        ". To keep such a column, name it in --select."));
  }
  return notes;
}

absl::StatusOr<std::vector<int64_t>> SortIntoChains(
    const Table& table, absl::Span<const ColumnRole> roles,
    std::vector<size_t>& rows) {
  std::vector<size_t> chain_columns;
  for (size_t i = 0; i < roles.size(); ++i) {
    if (roles[i] == ColumnRole::kChain) chain_columns.push_back(i);
  }
  std::vector<std::vector<size_t>> chains;
  if (chain_columns.empty()) chains.push_back(std::exchange(rows, {}));
  std::map<std::string, size_t> positions;
  std::string label;
  for (const size_t row : rows) {
    label.clear();
    for (const size_t column : chain_columns) {
      if (IsMissing(table.Cell(row, column))) {
        return absl::InvalidArgumentError(table.Place(row, column) +
                                          ": the chain is missing");
      }
      absl::StrAppend(&label, table.Cell(row, column), "\n");
    }
    const auto [entry, is_new] = positions.try_emplace(label, chains.size());
    if (is_new) chains.emplace_back();
    chains[entry->second].push_back(row);
  }
  rows.clear();
  const size_t numbers =
      absl::c_find(roles, ColumnRole::kDrawNumber) - roles.begin();
  std::vector<int64_t> lengths;
  for (std::vector<size_t>& chain : chains) {
    if (numbers < roles.size()) SortByNumber(table, numbers, chain);
    rows.insert(rows.end(), chain.begin(), chain.end());
    lengths.push_back(std::ssize(chain));
  }
  return lengths;
}

}  // namespace localmass::io
