#ifndef LOCALMASS_CLIENT_IO_TABLE_H_
#define LOCALMASS_CLIENT_IO_TABLE_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "client/io/csv_rows.h"

namespace localmass::io {

// A table of text, separated by commas, semicolons, tabs or spaces, as R,
// pandas, NumPy or a spreadsheet saves it. Only the cells that are asked for
// must be numbers.
class Table {
 public:
  enum class Missing { kRefuse, kNan };

  static absl::StatusOr<Table> Parse(absl::string_view text);
  // The same table, but long rows stay in the file.
  static absl::StatusOr<Table> ParseInPlace(FileBytes file,
                                            const ReadProgress& progress);

  // A cell of this table. Without a column it is an empty one, on the row's
  // line.
  struct Source {
    size_t row = 0;
    std::optional<size_t> column;
  };
  // A table of at least one column whose cells are this one's, and keep their
  // lines for messages. It asks for one row after another.
  Table Rearranged(
      std::vector<std::string> names, size_t rows,
      absl::FunctionRef<Source(size_t row, size_t column)> source) const;

  // One a column, as in the header or in a comment that serves as one. Empty
  // for row names, and where there is neither.
  const std::vector<std::string>& names() const { return names_; }
  void SetNames(std::vector<std::string> names);
  bool has_names() const;
  bool has_header() const { return first_row_ > 0; }
  bool RepeatsHeader(size_t row) const;
  // Rows count from the first below the header, here and in the comments.
  size_t rows() const { return cells_.size() - first_row_; }
  std::vector<CsvRows::Comment> Comments() const;
  // Sentences for the user, on what was passed over or taken for names.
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
  // The same, given to `take` so many rows at a time.
  absl::Status NumbersInBands(
      absl::Span<const size_t> rows, absl::Span<const size_t> columns,
      Missing missing, size_t rows_in_band,
      absl::FunctionRef<absl::Status(std::vector<double>)> take) const;
  // All of one column.
  absl::StatusOr<std::vector<double>> Numbers(size_t column) const;

 private:
  static absl::StatusOr<Table> FromText(
      absl::string_view text,
      absl::FunctionRef<absl::StatusOr<CsvRows>(char separator)> split);

  void ReadNames();
  bool HasUnheadedRowNames() const;
  absl::Status WrongWidth(size_t row) const;

  CsvRows cells_;
  size_t first_row_ = 0;
  std::vector<std::string> names_;
  bool names_are_in_comment_ = false;
  std::vector<uint32_t> cell_lines_;  // Only once it is rearranged.
};

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_TABLE_H_
