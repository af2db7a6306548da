#include "client/io/table.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "client/io/cell.h"
#include "client/io/table_layout.h"
#include "client/io/text.h"
#include "core/exec/status_macros.h"

namespace localmass::io {
namespace {

constexpr absl::string_view kByteOrderMark = "\uFEFF";

// Reads cells as numbers, and keeps track of their decimal marks.
class NumberReader {
 public:
  bool Read(absl::string_view cell, double& value) {
    if (!any_comma_ && ParsePlainNumber(cell, value)) {
      any_point_ = any_point_ || absl::StrContains(cell, '.');
      return true;
    }
    copy_.assign(cell.data(), cell.size());
    const size_t comma = copy_.find(',');
    if (comma != std::string::npos) copy_[comma] = '.';
    if (!ParsePlainNumber(copy_, value)) {
      value = ParseCell(cell).value_or(NAN);
      if (std::isnan(value)) return false;
    }
    if (comma == std::string::npos) {
      any_point_ = any_point_ || absl::StrContains(cell, '.');
    } else {
      any_comma_ = true;
      must_be_decimal_ = must_be_decimal_ || !CouldGroupThousands(cell);
    }
    return true;
  }

  bool any_comma() const { return any_comma_; }
  // They do if one of them must, and no number has a point.
  bool commas_mark_decimals() const { return must_be_decimal_ && !any_point_; }

 private:
  std::string copy_;
  bool any_point_ = false;
  bool any_comma_ = false;
  bool must_be_decimal_ = false;
};

}  // namespace

absl::StatusOr<Table> Table::Parse(absl::string_view text) {
  absl::ConsumePrefix(&text, kByteOrderMark);
  return FromText(
      text, [&](char separator) { return CsvRows::Split(text, separator); });
}

absl::StatusOr<Table> Table::ParseInPlace(FileBytes file,
                                          const ReadProgress& progress) {
  if (absl::StartsWith(file.view(), kByteOrderMark))
    file = file.Part(kByteOrderMark.size());
  return FromText(file.view(), [&](char separator) {
    return CsvRows::SplitInPlace(file, separator, progress);
  });
}

absl::StatusOr<Table> Table::FromText(
    absl::string_view text,
    absl::FunctionRef<absl::StatusOr<CsvRows>(char separator)> split) {
  // UTF-16 and binary files have one within a few bytes.
  if (absl::StrContains(text.substr(0, 1024), '\0')) {
    return absl::InvalidArgumentError("it is not UTF-8 text; save it as UTF-8");
  }
  const absl::StatusOr<TableLayout> layout = FindLayout(text);
  if (!layout.ok()) return layout.status();
  absl::StatusOr<CsvRows> cells = split(layout->separator);
  if (!cells.ok()) return cells.status();

  Table table;
  table.cells_ = *std::move(cells);
  // With another separator than it was found with, a row may have gone.
  if (layout->header && *layout->header < table.cells_.size()) {
    table.first_row_ = *layout->header + 1;
  }
  table.ReadNames();
  if (!table.has_header()) {
    std::vector<std::string> names = FindHeaderInComments(
        table.cells_.comments(), table.names_.size(), layout->separator);
    table.names_are_in_comment_ = !names.empty();
    if (!names.empty()) table.names_ = std::move(names);
  }
  for (const CsvRows::Comment& comment : table.cells_.comments()) {
    if (!table.names_are_in_comment_ || comment.rows_before == 0) continue;
    const std::vector<std::string> again = FindHeaderInComments(
        {{0, comment.text}}, table.names_.size(), layout->separator);
    if (again != table.names_ && absl::c_is_permutation(again, table.names_)) {
      return absl::InvalidArgumentError(absl::StrCat(
          "the comment ", Quoted(comment.text),
          " starts a file whose columns are in another order; give the files "
          "apart, as a glob in quotes"));
    }
  }
  for (size_t row = 0; row < table.rows(); ++row) {
    if (table.CellCount(row) > table.names_.size() &&
        table.cells_.Width(table.first_row_ + row) > table.names_.size()) {
      return table.WrongWidth(row);
    }
  }
  return table;
}

Table Table::Rearranged(
    std::vector<std::string> names, size_t rows,
    absl::FunctionRef<Source(size_t row, size_t column)> source) const {
  Table result;
  for (size_t row = 0; row < rows; ++row) {
    for (size_t column = 0; column < names.size(); ++column) {
      const Source from = source(row, column);
      result.cells_.AddCell(from.column ? Cell(from.row, *from.column) : "");
      result.cell_lines_.push_back(cells_.Line(first_row_ + from.row));
    }
    result.cells_.EndRow(result.cell_lines_.back());
  }
  result.names_ = std::move(names);
  return result;
}

void Table::SetNames(std::vector<std::string> names) {
  names_ = std::move(names);
  names_are_in_comment_ = false;
}

bool Table::has_names() const {
  return has_header() || (!names_.empty() && !names_[0].empty());
}

bool Table::RepeatsHeader(size_t row) const {
  if (!has_header()) return false;
  const size_t header = first_row_ - 1;
  bool any_word = false;
  for (size_t column = 0; column < names_.size(); ++column) {
    if (Cell(row, column) != cells_.Cell(header, column)) return false;
    any_word =
        any_word || !(Cell(row, column).empty() || IsCount(Cell(row, column)));
  }
  return any_word;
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

std::vector<std::string> Table::Notes() const {
  std::vector<std::string> notes;
  if (first_row_ > 1)
    notes.emplace_back("Took the text above the header for a title.");
  if (names_are_in_comment_) {
    notes.push_back(absl::StrCat(
        "Took the columns' names from a comment: ", Listed(names_), "."));
  }
  if (!has_names() && !cells_.comments().empty()) {
    notes.push_back(
        absl::StrCat("No comment has exactly one name for each of the ",
                     names_.size(), " columns, so they have none."));
  }
  const auto gaps = absl::c_count_if(cells_.gaps(), [&](size_t rows_before) {
    return rows_before > first_row_ && rows_before < cells_.size();
  });
  if (gaps > 0)
    notes.push_back(absl::StrCat("Empty rows passed over: ", gaps, "."));
  return notes;
}

std::string Table::Place(size_t row, size_t column) const {
  return absl::StrCat(
      "line ",
      cell_lines_.empty() ? cells_.Line(first_row_ + row)
                          : cell_lines_[row * names_.size() + column],
      ", column ",
      names_[column].empty() ? absl::StrCat(column + 1) : names_[column]);
}

absl::StatusOr<std::vector<double>> Table::Numbers(
    absl::Span<const size_t> rows, absl::Span<const size_t> columns,
    Missing missing) const {
  std::vector<double> all;
  LOCALMASS_RETURN_IF_ERROR(NumbersInBands(rows, columns, missing, rows.size(),
                                           [&](std::vector<double> values) {
                                             all = std::move(values);
                                             return absl::OkStatus();
                                           }));
  return all;
}

absl::Status Table::NumbersInBands(
    absl::Span<const size_t> rows, absl::Span<const size_t> columns,
    Missing missing, size_t rows_in_band,
    absl::FunctionRef<absl::Status(std::vector<double>)> take) const {
  // To find one cell in the file takes as long as to pass this many.
  constexpr size_t kCellsForASearch = 10;
  const bool splits_rows = columns.size() * kCellsForASearch > names_.size();
  std::vector<absl::string_view> cells;
  NumberReader reader;
  std::optional<std::pair<size_t, size_t>> first_comma;
  const auto read_row = [&](size_t row, double* values) -> absl::Status {
    if (IsShort(row)) {
      std::fill_n(values, columns.size(), NAN);
      return missing == Missing::kRefuse ? WrongWidth(row) : absl::OkStatus();
    }
    if (splits_rows) cells_.GetCells(first_row_ + row, cells);
    for (const size_t column : columns) {
      const absl::string_view cell =
          splits_rows ? cells[column] : Cell(row, column);
      double& value = *values++;
      if (reader.Read(cell, value)) {
        if (reader.any_comma() && !first_comma) first_comma = {row, column};
      } else if (!IsMissing(cell)) {
        return At(Place(row, column), ParseCell(cell).status());
      } else if (missing == Missing::kRefuse) {
        return absl::InvalidArgumentError(Place(row, column) +
                                          ": the value is missing");
      } else {
        value = NAN;
      }
    }
    return absl::OkStatus();
  };
  for (size_t first = 0; first < rows.size(); first += rows_in_band) {
    const absl::Span<const size_t> band = rows.subspan(first, rows_in_band);
    std::vector<double> values(band.size() * columns.size());
    for (size_t i = 0; i < band.size(); ++i) {
      LOCALMASS_RETURN_IF_ERROR(
          read_row(band[i], values.data() + i * columns.size()));
    }
    LOCALMASS_RETURN_IF_ERROR(take(std::move(values)));
  }
  if (!first_comma || reader.commas_mark_decimals()) return absl::OkStatus();
  const auto [row, column] = *first_comma;
  return absl::InvalidArgumentError(absl::StrCat(
      Place(row, column), ": the comma in ", Quoted(Cell(row, column)),
      " could mark decimals or thousands; save the table with decimal points "
      "and no thousands marks"));
}

absl::StatusOr<std::vector<double>> Table::Numbers(size_t column) const {
  std::vector<size_t> all(rows());
  std::iota(all.begin(), all.end(), 0);
  return Numbers(all, {column}, Missing::kRefuse);
}

}  // namespace localmass::io
