#ifndef LOCALMASS_CLIENT_IO_DRAWS_RENAME_H_
#define LOCALMASS_CLIENT_IO_DRAWS_RENAME_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "client/io/draws/options.h"
#include "client/io/draws/variable.h"

namespace localmass::io {

// "a=b,w[1,2]=c"
absl::StatusOr<std::vector<Rename>> ParseRenames(absl::string_view list);

// Applies each of the options' renames where the variables have its old name
// and lack its new one. Their order and sizes stay.
void ApplyRenames(const DrawsOptions& options,
                  std::vector<Variable>& variables);

// `name` under the new name, if it is the old one or a part of it.
std::string Renamed(const Rename& rename, absl::string_view name);

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_DRAWS_RENAME_H_
