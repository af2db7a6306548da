#ifndef LOCALMASS_CLIENT_IO_CSV_ROWS_H_
#define LOCALMASS_CLIENT_IO_CSV_ROWS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "client/io/cells_in_place.h"
#include "client/io/file_bytes.h"
#include "client/io/progress.h"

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
  // The same rows, but long ones stay in the file.
  static absl::StatusOr<CsvRows> SplitInPlace(const FileBytes& file,
                                              char separator,
                                              const ReadProgress& progress);

  // For rows that are put together rather than split.
  void AddCell(absl::string_view text);
  void EndRow(size_t line);

  size_t size() const { return lines_.size(); }
  // Where the row ends in the file, from 1.
  size_t Line(size_t row) const { return lines_[row]; }
  size_t CellCount(size_t row) const {
    return CopiedCells(row) + CellsLeftInPlace(row);
  }
  // The count without the empty cells that spreadsheets pad a row with.
  size_t Width(size_t row) const;
  // Empty past the row's end.
  absl::string_view Cell(size_t row, size_t column) const {
    const size_t copied = CopiedCells(row);
    if (column < copied) {
      const size_t cell = row_starts_[row] + column;
      return Trimmed({bytes_.data() + cell_starts_[cell],
                      cell_starts_[cell + 1] - cell_starts_[cell] - 1});
    }
    if (column - copied >= CellsLeftInPlace(row)) return {};
    return Trimmed(in_place_.Cell(tails_[row], column - copied));
  }
  // All of a row's cells, which is quicker than one at a time.
  void GetCells(size_t row, std::vector<absl::string_view>& cells) const;

  const std::vector<Comment>& comments() const { return comments_; }
  // For each empty row, how many rows come before it.
  const std::vector<uint32_t>& gaps() const { return gaps_; }

 private:
  class Builder;

  static bool IsSpace(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
  static absl::string_view Trimmed(absl::string_view cell) {
    while (!cell.empty() && IsSpace(cell.front())) cell.remove_prefix(1);
    while (!cell.empty() && IsSpace(cell.back())) cell.remove_suffix(1);
    return cell;
  }

  size_t CopiedCells(size_t row) const {
    return row_starts_[row + 1] - row_starts_[row];
  }
  size_t CellsLeftInPlace(size_t row) const {
    return row < tails_.size() ? tails_[row].cells : 0;
  }

  // One buffer, since a string a cell would take most of the time to read. A
  // byte that means nothing follows each cell.
  std::string bytes_;
  std::vector<size_t> cell_starts_ = {0};
  std::vector<size_t> row_starts_ = {0};
  // The rest of each row, after the cells that were copied.
  CellsInPlace in_place_;
  std::vector<CellsInPlace::Line> tails_;
  std::vector<uint32_t> lines_;
  std::vector<uint32_t> gaps_;
  std::vector<Comment> comments_;
};

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_CSV_ROWS_H_
