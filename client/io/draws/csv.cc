#include "client/io/draws/csv.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "client/io/draws/bookkeeping.h"
#include "client/io/draws/columns.h"
#include "client/io/draws/select.h"
#include "client/io/draws/stan.h"
#include "client/io/table.h"

namespace localmass::io {
namespace {

// numpy.savetxt writes its header as the last comment above the values.
std::vector<std::string> NamesInComment(const Table& table) {
  std::vector<std::string> names;
  for (const CsvRows::Comment& comment : table.Comments()) {
    if (comment.rows_before > 0) break;
    names = absl::StrSplit(comment.text, absl::ByAnyChar(",;\t"));
  }
  for (std::string& name : names) {
    absl::StripAsciiWhitespace(&name);
    if (name.empty() || absl::StrContains(name, ' ')) return {};
  }
  if (names.size() != table.names().size()) return {};
  return names;
}

absl::StatusOr<ColumnVariables> FindVariables(const Table& table,
                                              const std::vector<size_t>& draws,
                                              std::vector<std::string>& notes) {
  for (std::string& note : table.Notes()) notes.push_back(std::move(note));
  const std::vector<std::string> names =
      table.has_header() ? table.names() : NamesInComment(table);
  // pandas numbers the columns that have no names.
  bool named = false;
  for (size_t i = 0; i < draws.size() && !names.empty(); ++i) {
    named = named || names[draws[i]] != absl::StrCat(i);
  }
  if (named) return GroupColumns(names, draws);
  if (table.has_header()) {
    notes.emplace_back("Took the first row for the columns' numbers.");
  }
  return ColumnVariables{{{"", {std::ssize(draws)}}}, {draws}};
}

// Brackets count from 0 here, and the file's names may count from 1.
absl::Status ExplainBrackets(const Table& table, const Pick& pick,
                             size_t column, std::vector<std::string>& notes) {
  const std::string& asked = pick.variable.name;
  const std::string& found = table.names()[column];
  const std::optional<IndexedName> element = SplitIndex(found);
  if (!element || element->index == SplitIndex(asked)->index) {
    return absl::OkStatus();
  }
  if (absl::c_linear_search(table.names(), asked)) {
    const auto dotted = [&](const std::vector<int64_t>& index) {
      return absl::StrCat(element->base, ".", absl::StrJoin(index, "."));
    };
    return absl::InvalidArgumentError(absl::StrCat(
        "--select ", asked,
        " is ambiguous, since it counts from 0 and the file from 1; write ",
        dotted(SplitIndex(asked)->index), " for the column ", asked, ", or ",
        dotted(element->index), " for the column ", found));
  }
  notes.push_back(absl::StrCat(asked, " is the column ", found,
                               ", since brackets count from 0."));
  return absl::OkStatus();
}

// Fills in the sample's variables, and returns the column of each coordinate.
absl::StatusOr<std::vector<size_t>> SelectColumns(const Table& table,
                                                  const ColumnRoles& roles,
                                                  absl::string_view select,
                                                  Sample& sample) {
  const auto offered = FindVariables(table, roles.draws, sample.notes);
  if (!offered.ok()) return offered.status();
  const auto picks = Select(offered->variables, select);
  if (!picks.ok()) return picks.status();
  std::vector<size_t> columns;
  for (const Pick& pick : *picks) {
    const auto first = offered->columns[pick.source].begin() + pick.offset;
    columns.insert(columns.end(), first, first + Product(pick.variable.shape));
    sample.variables.push_back(pick.variable);
    if (!pick.by_brackets) continue;
    absl::Status status = ExplainBrackets(table, pick, *first, sample.notes);
    if (!status.ok()) return status;
  }
  sample.dimension = std::ssize(columns);
  return columns;
}

// From one column of log weights, or from two of log densities.
absl::StatusOr<std::vector<double>> ReadLogWeights(
    const Table& table, const StanRun& run, absl::Span<const size_t> rows,
    absl::Span<const size_t> columns, std::vector<std::string>& notes) {
  auto values = table.Numbers(rows, columns, Table::Missing::kNan);
  if (!values.ok() || columns.size() < 2) return values;
  absl::Status digits = run.CheckDigitsOfDensities(*values, notes);
  if (!digits.ok()) return digits;
  std::vector<double> log_weights(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    log_weights[i] = (*values)[2 * i] - (*values)[2 * i + 1];
  }
  return log_weights;
}

}  // namespace

absl::StatusOr<Sample> ParseCsvDraws(absl::string_view text,
                                     const DrawsOptions& options) {
  const absl::StatusOr<Table> table = Table::Parse(text);
  if (!table.ok()) return table.status();
  Sample sample;
  const StanRun run(*table);
  sample.stan_method = run.method();
  sample.kind = run.Kind();
  sample.significant_digits = run.SignificantDigits();
  auto rows = run.DrawRows(
      absl::EndsWith(text, "\n") || absl::EndsWith(text, "\r"), sample.notes);
  if (!rows.ok()) return rows.status();

  const auto roles = AssignRoles(
      *table, *rows, /*leave_out_words=*/options.select.empty(), sample.notes);
  if (!roles.ok()) return roles.status();
  auto lengths = roles->chain ? SortIntoChains(*table, *roles->chain, *rows)
                              : std::vector<int64_t>{std::ssize(*rows)};
  if (!lengths.ok()) return lengths.status();
  sample.chain_lengths = *std::move(lengths);

  absl::StatusOr<std::vector<size_t>> weight_columns = std::vector<size_t>();
  if (roles->log_weight) {
    weight_columns->push_back(*roles->log_weight);
  } else if (options.reweight) {
    weight_columns = run.DensityColumns();
    if (!weight_columns.ok()) return weight_columns.status();
  }
  auto log_weights =
      ReadLogWeights(*table, run, *rows, *weight_columns, sample.notes);
  if (!log_weights.ok()) return log_weights.status();
  sample.log_weights = *std::move(log_weights);

  const auto columns = SelectColumns(*table, *roles, options.select, sample);
  if (!columns.ok()) return columns.status();
  absl::Status status =
      CheckSize("the table", Product({std::ssize(*rows), sample.dimension}));
  if (!status.ok()) return status;
  auto values = table->Numbers(*rows, *columns, Table::Missing::kNan);
  if (!values.ok()) return values.status();
  sample.values = *std::move(values);

  status = SettleMissing(
      options.drop_missing,
      [&](int64_t draw, int64_t coordinate) {
        const size_t row = (*rows)[draw];
        if (table->IsShort(row)) {
          return table->Place(row, table->CellCount(row));
        }
        return table->Place(row, coordinate < sample.dimension
                                     ? (*columns)[coordinate]
                                     : weight_columns->front());
      },
      sample);
  if (!status.ok()) return status;
  return sample;
}

}  // namespace localmass::io
