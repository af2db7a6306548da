#ifndef LOCALMASS_CLIENT_IO_DRAWS_LONG_TABLE_H_
#define LOCALMASS_CLIENT_IO_DRAWS_LONG_TABLE_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/io/draws/table_parts.h"
#include "client/io/draws/wide_table.h"
#include "client/io/table.h"

namespace localmass::io {

// Brings the rows of each draw together, if a draw takes several: one for each
// variable or element, as tidybayes, ggmcmc and xarray write them.
absl::StatusOr<std::optional<PivotedTable>> PivotIfLong(
    const Table& table, const TablePart& part, std::vector<std::string>& notes);

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_DRAWS_LONG_TABLE_H_
