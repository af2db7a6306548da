#include "client/io/draws/bookkeeping.h"

#include <cmath>
#include <map>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "client/io/cell.h"
#include "client/io/text.h"

namespace localmass::io {
namespace {

// Fewer rows could count upwards by chance.
constexpr size_t kRowsToTellACounter = 10;

// "chain" for ArviZ's chain, R's .chain and Chain, and CmdStanPy's chain__.
std::string Stem(absl::string_view name) {
  absl::ConsumePrefix(&name, ".");
  absl::ConsumeSuffix(&name, "__");
  return absl::AsciiStrToLower(name);
}

// No name, or the one that pandas or readr gives to a column without one.
bool IsUnnamed(absl::string_view name) {
  return name.empty() || absl::StartsWith(name, "Unnamed: ") || name == "...1";
}

class Column {
 public:
  Column(const Table& table, absl::Span<const size_t> rows, size_t column)
      : table_(table), rows_(rows), column_(column) {}

  // Unlike a parameter that happens to be called "draw".
  bool HoldsLabels() const {
    return absl::c_all_of(rows_, [&](size_t row) {
      const double value = ParseCell(table_.Cell(row, column_)).value_or(0);
      return value >= 0 && value == std::floor(value);
    });
  }

  // One digit, or "inf", and it may be a column of numbers that needs repair.
  bool HoldsWords() const {
    bool any_word = false;
    for (const size_t row : rows_) {
      const absl::string_view cell = table_.Cell(row, column_);
      if (absl::c_any_of(cell, absl::ascii_isdigit) || ParseCell(cell).ok()) {
        return false;
      }
      any_word = any_word || !(IsMissing(cell) || cell[0] == '#');
    }
    return any_word;
  }

  bool CountsRows() const {
    if (rows_.size() < kRowsToTellACounter) return false;
    const double first = Number(rows_[0]);
    if (first != 0 && first != 1) return false;
    for (size_t i = 1; i < rows_.size(); ++i) {
      if (Number(rows_[i]) != first + static_cast<double>(i)) return false;
    }
    return true;
  }

  // Among numbered rows, one called "Total" or "mean" is no draw.
  absl::Status CheckNumbering() const {
    if (!IsCount(table_.Cell(rows_[0], column_))) return absl::OkStatus();
    for (const size_t row : rows_) {
      if (!std::isnan(Number(row))) continue;
      return absl::InvalidArgumentError(absl::StrCat(
          table_.Place(row, column_), ": the row is labelled ",
          Quoted(table_.Cell(row, column_)),
          " where others are numbered; remove it if it is not a draw"));
    }
    return absl::OkStatus();
  }

 private:
  double Number(size_t row) const {
    return ParseCell(table_.Cell(row, column_)).value_or(NAN);
  }

  const Table& table_;
  absl::Span<const size_t> rows_;
  size_t column_;
};

}  // namespace

absl::StatusOr<ColumnRoles> AssignRoles(const Table& table,
                                        absl::Span<const size_t> rows,
                                        bool leave_out_words,
                                        std::vector<std::string>& notes) {
  ColumnRoles roles;
  for (size_t i = 0; i < table.names().size(); ++i) {
    const std::string& name = table.names()[i];
    const std::string stem = Stem(name);
    const Column column(table, rows, i);
    const bool named_as_label = stem == "chain" || stem == "draw" ||
                                stem == "iteration" || stem == "iter" ||
                                (table.has_header() && IsUnnamed(name));
    if (name == ".log_weight") {
      roles.log_weight = i;
      notes.emplace_back("The draws are weighted by the column .log_weight.");
      continue;
    }
    if (named_as_label && column.HoldsLabels()) {
      if (stem == "chain") roles.chain = i;
    } else if (i == 0 && table.names().size() > 1 && column.CountsRows()) {
      notes.emplace_back("Left out the first column, which counts the rows.");
    } else if (leave_out_words && column.HoldsWords()) {
      notes.push_back(absl::StrCat("Left out the column ",
                                   name.empty() ? absl::StrCat(i + 1) : name,
                                   ", which holds words."));
    } else {
      roles.draws.push_back(i);
      continue;
    }
    absl::Status status = column.CheckNumbering();
    if (!status.ok()) return status;
  }
  return roles;
}

absl::StatusOr<std::vector<int64_t>> SortIntoChains(const Table& table,
                                                    size_t chain_column,
                                                    std::vector<size_t>& rows) {
  std::map<absl::string_view, size_t> positions;
  std::vector<std::vector<size_t>> chains;
  for (const size_t row : rows) {
    const absl::string_view label = table.Cell(row, chain_column);
    if (IsMissing(label)) {
      return absl::InvalidArgumentError(table.Place(row, chain_column) +
                                        ": the chain is missing");
    }
    const auto [entry, is_new] = positions.emplace(label, chains.size());
    if (is_new) chains.emplace_back();
    chains[entry->second].push_back(row);
  }
  rows.clear();
  std::vector<int64_t> lengths;
  for (const std::vector<size_t>& chain : chains) {
    rows.insert(rows.end(), chain.begin(), chain.end());
    lengths.push_back(std::ssize(chain));
  }
  return lengths;
}

}  // namespace localmass::io
