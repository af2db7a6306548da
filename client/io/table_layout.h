#ifndef LOCALMASS_CLIENT_IO_TABLE_LAYOUT_H_
#define LOCALMASS_CLIENT_IO_TABLE_LAYOUT_H_

#include <optional>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace localmass::io {

struct TableLayout {
  char separator = ',';
  // Among the CsvRows. Those above it are a title.
  std::optional<size_t> header;
};

// Works it out from the first rows, and refuses where they read two ways.
absl::StatusOr<TableLayout> FindLayout(absl::string_view text);

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_TABLE_LAYOUT_H_
