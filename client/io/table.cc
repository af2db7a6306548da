#include "client/io/table.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "client/io/cell.h"
#include "client/io/table_layout.h"
#include "client/io/text.h"

namespace localmass::io {
namespace {

// Nearly every cell is a plain number, and is read with no copy and no status.
bool ParsePlainNumber(absl::string_view cell, double& value) {
  const char* end = cell.data() + cell.size();
  const auto [stop, error] = std::from_chars(cell.data(), end, value);
  return error == std::errc() && stop == end && !std::isnan(value);
}

}  // namespace

absl::StatusOr<Table> Table::Parse(absl::string_view text) {
  const absl::StatusOr<TableLayout> layout = FindLayout(text);
  if (!layout.ok()) return layout.status();
  absl::StatusOr<CsvRows> cells = CsvRows::Split(text, layout->separator);
  if (!cells.ok()) return cells.status();

  Table table;
  table.cells_ = *std::move(cells);
  // With another separator than it was found with, a row may have gone.
  if (layout->header && *layout->header < table.cells_.size()) {
    table.first_row_ = *layout->header + 1;
  }
  table.ReadNames();
  for (size_t row = 0; row < table.rows(); ++row) {
    if (table.cells_.Width(table.first_row_ + row) > table.names_.size()) {
      return table.WrongWidth(row);
    }
  }
  return table;
}

void Table::ReadNames() {
  if (!has_header()) {
    size_t width = 0;
    for (size_t row = 0; row < rows(); ++row) {
      width = std::max(width, cells_.Width(row));
    }
    names_.resize(width);
    return;
  }
  const size_t header = first_row_ - 1;
  const size_t width = cells_.Width(header);
  if (HasUnheadedRowNames()) names_.emplace_back();
  for (size_t column = 0; column < width; ++column) {
    names_.emplace_back(cells_.Cell(header, column));
  }
}

// R's write.table puts no cell above its row names. A header that merely lost a
// name looks the same, but for the first column: words, or rising row numbers.
bool Table::HasUnheadedRowNames() const {
  const size_t cells = cells_.CellCount(first_row_ - 1) + 1;
  int64_t previous = -1;
  for (size_t row = 0; row < rows(); ++row) {
    if (CellCount(row) != cells) return false;
    const absl::string_view name = Cell(row, 0);
    int64_t number = 0;
    if (absl::SimpleAtoi(name, &number) && number > previous) {
      previous = number;
    } else if (IsMissing(name) || ParseCell(name).ok()) {
      return false;
    }
  }
  // Rows that end in a separator are not wider for it.
  return rows() > 0 && cells_.Width(first_row_) == cells;
}

absl::Status Table::WrongWidth(size_t row) const {
  return absl::InvalidArgumentError(absl::StrCat(
      "line ", cells_.Line(first_row_ + row), " has ",
      cells_.Width(first_row_ + row), " values, but ",
      has_header() ? "the header has " : "another has ", names_.size()));
}

std::vector<CsvRows::Comment> Table::Comments() const {
  std::vector<CsvRows::Comment> comments = cells_.comments();
  for (CsvRows::Comment& comment : comments) {
    comment.rows_before -= std::min(comment.rows_before, first_row_);
  }
  return comments;
}

size_t Table::Gaps() const {
  return absl::c_count_if(cells_.gaps(), [&](size_t rows_before) {
    return rows_before > first_row_ && rows_before < cells_.size();
  });
}

std::string Table::Place(size_t row, size_t column) const {
  return absl::StrCat(
      "line ", cells_.Line(first_row_ + row), ", column ",
      names_[column].empty() ? absl::StrCat(column + 1) : names_[column]);
}

absl::StatusOr<std::vector<double>> Table::Numbers(
    absl::Span<const size_t> rows, absl::Span<const size_t> columns,
    Missing missing) const {
  std::vector<double> values;
  values.reserve(rows.size() * columns.size());
  bool any_comma = false;
  for (const size_t row : rows) {
    if (IsShort(row)) {
      if (missing == Missing::kRefuse) return WrongWidth(row);
      values.resize(values.size() + columns.size(), NAN);
      continue;
    }
    for (const size_t column : columns) {
      const absl::string_view cell = Cell(row, column);
      double& value = values.emplace_back();
      if (ParsePlainNumber(cell, value)) continue;
      if (const absl::StatusOr<double> number = ParseCell(cell); number.ok()) {
        value = *number;
        any_comma = any_comma || absl::StrContains(cell, ',');
      } else if (!IsMissing(cell)) {
        return At(Place(row, column), number.status());
      } else if (missing == Missing::kRefuse) {
        return absl::InvalidArgumentError(Place(row, column) +
                                          ": the value is missing");
      } else {
        value = NAN;
      }
    }
  }
  if (any_comma) {
    const absl::Status status = CheckDecimalCommas(rows, columns);
    if (!status.ok()) return status;
  }
  return values;
}

absl::StatusOr<std::vector<double>> Table::Numbers(size_t column) const {
  std::vector<size_t> all(rows());
  std::iota(all.begin(), all.end(), 0);
  return Numbers(all, {column}, Missing::kRefuse);
}

// Commas mark decimals if one of them must, and no number has a point.
absl::Status Table::CheckDecimalCommas(absl::Span<const size_t> rows,
                                       absl::Span<const size_t> columns) const {
  std::optional<std::pair<size_t, size_t>> first_comma;
  bool any_point = false;
  bool must_be_decimal = false;
  for (const size_t row : rows) {
    if (IsShort(row)) continue;
    for (const size_t column : columns) {
      const absl::string_view cell = Cell(row, column);
      any_point = any_point || absl::StrContains(cell, '.');
      if (must_be_decimal || !absl::StrContains(cell, ',')) continue;
      if (!first_comma) first_comma = {row, column};
      must_be_decimal = !CouldGroupThousands(cell);
    }
  }
  if (!first_comma || (must_be_decimal && !any_point)) return absl::OkStatus();
  const auto [row, column] = *first_comma;
  return absl::InvalidArgumentError(absl::StrCat(
      Place(row, column), ": the comma in ", Quoted(Cell(row, column)),
      " could mark decimals or thousands; save the table with decimal points "
      "and no thousands marks"));
}

}  // namespace localmass::io
