#ifndef LOCALMASS_CLIENT_IO_DRAWS_COLUMNS_H_
#define LOCALMASS_CLIENT_IO_DRAWS_COLUMNS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "client/io/draws/variable.h"

namespace localmass::io {

// The variables that a table's columns make up.
struct ColumnVariables {
  std::vector<Variable> variables;
  // For each variable, its columns in row-major order.
  std::vector<std::vector<size_t>> columns;
};

// Joins "w.1.2" or "w[1,2]" and their like into one variable where they fill an
// array, in whatever order. Any other column is a variable under its own name.
// Each element has its column's text for a label. `names` is the whole header,
// of which only `columns` are used.
absl::StatusOr<ColumnVariables> GroupColumns(
    absl::Span<const std::string> names, absl::Span<const size_t> columns);

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_DRAWS_COLUMNS_H_
