#ifndef LOCALMASS_CLIENT_IO_CSV_ROWS_H_
#define LOCALMASS_CLIENT_IO_CSV_ROWS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace localmass::io {

// Text split into rows of cells, which are unquoted and trimmed. Empty rows and
// comments are set aside.
class CsvRows {
 public:
  // As a separator, any run of spaces and tabs outside quotes and brackets.
  static constexpr char kSpaces = ' ';

  // A line that starts with "# ", or with a "#" where it cannot be a row.
  // "#N/A" is a value, and "#,mu" a header.
  struct Comment {
    size_t rows_before = 0;
    std::string text;  // Without the mark.
  };

  static absl::StatusOr<CsvRows> Split(absl::string_view text, char separator,
                                       size_t max_rows = SIZE_MAX);

  // For rows that are put together rather than split.
  void AddCell(absl::string_view text);
  void EndRow(size_t line);

  size_t size() const { return lines_.size(); }
  // Where the row ends in the file, from 1.
  size_t Line(size_t row) const { return lines_[row]; }
  size_t CellCount(size_t row) const {
    return row_starts_[row + 1] - row_starts_[row];
  }
  // The count without the empty cells that spreadsheets pad a row with.
  size_t Width(size_t row) const;
  // Empty past the row's end.
  absl::string_view Cell(size_t row, size_t column) const {
    if (column >= CellCount(row)) return {};
    const size_t cell = row_starts_[row] + column;
    const char* first = bytes_.data() + cell_starts_[cell];
    const char* last = bytes_.data() + cell_starts_[cell + 1] - 1;
    while (first < last && IsSpace(*first)) ++first;
    while (first < last && IsSpace(last[-1])) --last;
    return {first, static_cast<size_t>(last - first)};
  }

  const std::vector<Comment>& comments() const { return comments_; }
  // For each empty row, how many rows come before it.
  const std::vector<uint32_t>& gaps() const { return gaps_; }

 private:
  class Builder;

  static bool IsSpace(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

  // One buffer, since a string a cell would take most of the time to read. A
  // byte that means nothing follows each cell.
  std::string bytes_;
  std::vector<uint32_t> cell_starts_ = {0};
  std::vector<uint32_t> row_starts_ = {0};
  std::vector<uint32_t> lines_;
  std::vector<uint32_t> gaps_;
  std::vector<Comment> comments_;
};

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_CSV_ROWS_H_
