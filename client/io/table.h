#ifndef LOCALMASS_CLIENT_IO_TABLE_H_
#define LOCALMASS_CLIENT_IO_TABLE_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "client/io/csv_rows.h"

namespace localmass::io {

// A table of text, separated by commas, semicolons or tabs, as R, pandas or a
// spreadsheet saves it. Only the cells that are asked for must be numbers.
class Table {
 public:
  enum class Missing { kRefuse, kNan };

  static absl::StatusOr<Table> Parse(absl::string_view text);

  // One a column, as written. Empty for row names, or if there is no header.
  const std::vector<std::string>& names() const { return names_; }
  bool has_header() const { return first_row_ > 0; }
  // Rows count from the first below the header, here and in the comments.
  size_t rows() const { return cells_.size() - first_row_; }
  std::vector<CsvRows::Comment> Comments() const;
  // Sentences for the user, on a title and empty rows that were passed over.
  std::vector<std::string> Notes() const;

  absl::string_view Cell(size_t row, size_t column) const {
    return cells_.Cell(first_row_ + row, column);
  }
  size_t CellCount(size_t row) const {
    return cells_.CellCount(first_row_ + row);
  }
  bool IsShort(size_t row) const { return CellCount(row) < names_.size(); }
  // "line 4, column mass"
  std::string Place(size_t row, size_t column) const;

  // These cells, one row after another, with decimal points or decimal commas.
  // All of a short row is missing, since its cells may have shifted.
  absl::StatusOr<std::vector<double>> Numbers(absl::Span<const size_t> rows,
                                              absl::Span<const size_t> columns,
                                              Missing missing) const;
  // All of one column.
  absl::StatusOr<std::vector<double>> Numbers(size_t column) const;

 private:
  void ReadNames();
  bool HasUnheadedRowNames() const;
  absl::Status WrongWidth(size_t row) const;

  CsvRows cells_;
  size_t first_row_ = 0;
  std::vector<std::string> names_;
};

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_TABLE_H_
