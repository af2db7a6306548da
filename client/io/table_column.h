#ifndef LOCALMASS_CLIENT_IO_TABLE_COLUMN_H_
#define LOCALMASS_CLIENT_IO_TABLE_COLUMN_H_

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "client/io/table.h"

namespace localmass::io {

// No name, or the one that pandas or readr gives to a column without one.
bool IsUnnamed(absl::string_view name);

// A name such as "rownames", which nothing but row names has.
bool NamesRows(absl::string_view name);

// A name such as "index", or the "X" that R gives to row names that it reads.
bool MayNameRows(absl::string_view name);

// Tells a column that only labels the rows from one that holds values. It
// judges by `rows`, which is not empty.
class TableColumn {
 public:
  TableColumn(const Table& table, absl::Span<const size_t> rows, size_t column)
      : table_(table), rows_(rows), column_(column) {}

  // Unlike a parameter that happens to be called "draw".
  bool HoldsLabels() const;
  // One digit, or "inf", and it may be a column of numbers that needs repair.
  bool HoldsWords() const;
  bool IsAllMissing() const;
  size_t DistinctCells() const;
  // By ones, from 0 or 1.
  bool CountsRows() const;
  // Whole numbers, each above the last, in steps or with gaps.
  bool RisesThroughout() const;
  // Likewise, but they may start again now and then, as each chain does.
  bool Rises() const;
  bool SeldomFalls() const;
  // Whole numbers in any order, and none twice.
  bool NumbersEachRow() const;
  // Among numbered rows, one called "Total" or "mean" does not belong.
  absl::Status CheckNumbering() const;
  // Nor does a last row that alone is called so, among any labels.
  absl::Status CheckLastLabel() const;

 private:
  double Number(size_t row) const;
  bool RisesBut(size_t restarts) const;

  const Table& table_;
  absl::Span<const size_t> rows_;
  size_t column_;
};

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_TABLE_COLUMN_H_
