#ifndef LOCALMASS_CLIENT_IO_DRAWS_WIDE_TABLE_H_
#define LOCALMASS_CLIENT_IO_DRAWS_WIDE_TABLE_H_

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/io/draws/options.h"
#include "client/io/draws/sample.h"
#include "client/io/draws/table_parts.h"
#include "client/io/draws/weights.h"
#include "client/io/table.h"

namespace localmass::io {

// A table with a draw in each row, made from one with a value in each.
struct PivotedTable {
  Table table;
  // For each column that is an element, the names of its axes, where known.
  std::map<size_t, std::vector<std::string>> dimensions;
  NameSource names = NameSource::kAnyones;
};

// With kCount, only the chains' lengths and the number of columns are found.
enum class TableWork { kRead, kCount };

// The draws of one run, from a table that has one in each row.
absl::StatusOr<SelectedDraws> ReadWideTable(const Table& table,
                                            const TablePart& part,
                                            const DrawsOptions& options,
                                            TableWork work = TableWork::kRead);
absl::StatusOr<SelectedDraws> ReadWideTable(const PivotedTable& pivoted,
                                            const DrawsOptions& options,
                                            TableWork work = TableWork::kRead);

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_DRAWS_WIDE_TABLE_H_
