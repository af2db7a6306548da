#include "client/io/table_column.h"

#include <cmath>
#include <string_view>
#include <unordered_set>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "client/io/cell.h"
#include "client/io/text.h"

namespace localmass::io {
namespace {

// Fewer rows could count upwards by chance.
constexpr size_t kRowsToTellACounter = 10;

}  // namespace

bool IsUnnamed(absl::string_view name) {
  return name.empty() || absl::StartsWith(name, "Unnamed: ") || name == "...1";
}

bool NamesRows(absl::string_view name) {
  constexpr absl::string_view kNames[] = {"rownames",  "rowname", "row.names",
                                          "row_names", "rowid",   "row_id"};
  return absl::c_linear_search(kNames, absl::AsciiStrToLower(name));
}

bool MayNameRows(absl::string_view name) {
  constexpr absl::string_view kNames[] = {"index", "id", "row", "obs"};
  return name == "X" ||
         absl::c_linear_search(kNames, absl::AsciiStrToLower(name));
}

bool TableColumn::HoldsLabels() const {
  return absl::c_all_of(rows_, [&](size_t row) {
    const double value = ParseCell(table_.Cell(row, column_)).value_or(0);
    return value >= 0 && value == std::floor(value);
  });
}

bool TableColumn::HoldsWords() const {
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

bool TableColumn::CountsRows() const {
  if (rows_.size() < kRowsToTellACounter) return false;
  const double first = Number(rows_[0]);
  if (first != 0 && first != 1) return false;
  for (size_t i = 1; i < rows_.size(); ++i) {
    if (Number(rows_[i]) != first + static_cast<double>(i)) return false;
  }
  return true;
}

bool TableColumn::IsAllMissing() const {
  return absl::c_all_of(
      rows_, [&](size_t row) { return IsMissing(table_.Cell(row, column_)); });
}

size_t TableColumn::DistinctCells() const {
  std::unordered_set<std::string_view> cells;
  for (const size_t row : rows_) {
    const absl::string_view cell = table_.Cell(row, column_);
    cells.emplace(cell.data(), cell.size());
  }
  return cells.size();
}

bool TableColumn::RisesThroughout() const { return RisesBut(0); }

bool TableColumn::Rises() const {
  return RisesBut((rows_.size() - 1) / (2 * kRowsToTellACounter));
}

bool TableColumn::RisesBut(size_t restarts) const {
  if (rows_.size() < kRowsToTellACounter) return false;
  double last = -1;
  for (const size_t row : rows_) {
    const double number = Number(row);
    if (!(number >= 0 && number == std::floor(number)) ||
        (number <= last && restarts-- == 0)) {
      return false;
    }
    last = number;
  }
  return true;
}

bool TableColumn::SeldomFalls() const {
  size_t falls = 0;
  for (size_t i = 1; i < rows_.size(); ++i) {
    falls += Number(rows_[i]) < Number(rows_[i - 1]) ? 1 : 0;
  }
  return falls <= rows_.size() / (2 * kRowsToTellACounter);
}

bool TableColumn::NumbersEachRow() const {
  return rows_.size() >= kRowsToTellACounter &&
         absl::c_all_of(
             rows_,
             [&](size_t row) { return IsCount(table_.Cell(row, column_)); }) &&
         DistinctCells() == rows_.size();
}

absl::Status TableColumn::CheckNumbering() const {
  if (!IsCount(table_.Cell(rows_[0], column_))) return absl::OkStatus();
  for (const size_t row : rows_) {
    if (!std::isnan(Number(row))) continue;
    return absl::InvalidArgumentError(absl::StrCat(
        table_.Place(row, column_), ": the row is labelled ",
        Quoted(table_.Cell(row, column_)),
        " where others are numbered; remove it if it is a summary"));
  }
  return absl::OkStatus();
}

absl::Status TableColumn::CheckLastLabel() const {
  constexpr absl::string_view kSummaries[] = {"total", "totals", "grand total",
                                              "sum", "mean"};
  const absl::string_view label = table_.Cell(rows_.back(), column_);
  const auto has_label = [&](size_t row) {
    return table_.Cell(row, column_) == label;
  };
  if (!absl::c_linear_search(kSummaries, absl::AsciiStrToLower(label)) ||
      absl::c_count_if(rows_, has_label) > 1) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(absl::StrCat(
      table_.Place(rows_.back(), column_), ": the last row is labelled ",
      Quoted(label), "; remove it if it is a summary, or move it up if not"));
}

double TableColumn::Number(size_t row) const {
  return ParseCell(table_.Cell(row, column_)).value_or(NAN);
}

}  // namespace localmass::io
