#ifndef LOCALMASS_CLIENT_IO_DRAWS_FILES_H_
#define LOCALMASS_CLIENT_IO_DRAWS_FILES_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace localmass::io {

// The file of this name, or else those that it matches as a glob, in order.
absl::StatusOr<std::vector<std::string>> ExpandGlob(const std::string& pattern);

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_DRAWS_FILES_H_
