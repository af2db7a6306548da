#ifndef LOCALMASS_CLIENT_IO_MODEL_DATA_TABLE_H_
#define LOCALMASS_CLIENT_IO_MODEL_DATA_TABLE_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "client/io/model/levels.h"
#include "client/io/table.h"

namespace localmass::io {

// Some columns of a table, as finite numbers.
struct NumericColumns {
  double at(size_t row, size_t column) const {
    return values[row * columns + column];
  }

  std::vector<size_t> rows;  // Where each is in the table.
  size_t columns = 0;
  std::vector<double> values;
};

// A table with a header, and an observation in each row.
class DataTable {
 public:
  static absl::StatusOr<DataTable> Parse(absl::string_view text);

  const std::vector<std::string>& names() const { return table_.names(); }
  // Sentences for the user, on what has been assumed or left out so far.
  const std::vector<std::string>& notes() const { return notes_; }

  // The names in lists such as "a, b". A list that is a column's whole name,
  // comma and all, stays as it is.
  std::vector<std::string> Split(absl::Span<const std::string> lists) const;

  // Every column but the response, and those that only label the rows.
  absl::StatusOr<std::vector<std::string>> Predictors(
      const std::string& response);

  // Decides which columns are categories, and finds their levels in the rows
  // that have no missing value.
  absl::StatusOr<std::vector<Coding>> Code(
      absl::Span<const std::string> columns,
      absl::Span<const std::string> categorical);

  // The codings may be those of another table.
  absl::StatusOr<NumericColumns> Read(absl::Span<const Coding> codings,
                                      bool drop_missing);

  // `line 4, column y: "2"`, of a column that has been read.
  std::string CellText(size_t row, const std::string& column) const;

 private:
  struct Field {
    const Coding* coding;
    size_t column;
  };

  absl::StatusOr<size_t> Find(const std::string& name) const;
  absl::StatusOr<std::vector<Field>> Find(
      absl::Span<const Coding> codings) const;
  absl::StatusOr<bool> HoldsCategories(size_t column) const;
  bool NumbersTheRows(size_t column) const;
  bool NamesEachRow(size_t column) const;
  const Field* FirstMissing(size_t row, absl::Span<const Field> fields) const;
  std::string MissingPlace(size_t row, absl::Span<const Field> fields) const;
  absl::Status NoCompleteRow(absl::Span<const Field> fields) const;
  absl::StatusOr<std::vector<size_t>> CompleteRows(
      absl::Span<const Field> fields, bool drop_missing);
  absl::Status NotANumber(size_t row, size_t column) const;
  absl::StatusOr<std::vector<double>> Numbers(
      absl::Span<const size_t> rows, absl::Span<const Field> fields) const;

  Table table_;
  std::vector<size_t> rows_;  // All of them; at least one.
  std::vector<std::string> notes_;
};

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_MODEL_DATA_TABLE_H_
