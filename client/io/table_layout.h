#ifndef LOCALMASS_CLIENT_IO_TABLE_LAYOUT_H_
#define LOCALMASS_CLIENT_IO_TABLE_LAYOUT_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "client/io/csv_rows.h"

namespace localmass::io {

struct TableLayout {
  char separator = ',';
  // Among the CsvRows. Those above it are a title.
  std::optional<size_t> header;
};

// Works it out from the first rows, and refuses where they read two ways.
absl::StatusOr<TableLayout> FindLayout(absl::string_view text);

// The names in a comment above the values of a table that has no header, as
// numpy.savetxt writes them. Empty unless a comment has one for each column.
std::vector<std::string> FindHeaderInComments(
    const std::vector<CsvRows::Comment>& comments, size_t columns,
    char separator);

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_TABLE_LAYOUT_H_
