#ifndef LOCALMASS_CLIENT_IO_REPLACE_FILE_H_
#define LOCALMASS_CLIENT_IO_REPLACE_FILE_H_

#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace localmass::io {

// Gives the file these bytes, or on failure leaves it as it was. It follows a
// symbolic link, and keeps the file's permissions.
absl::Status ReplaceFile(const std::string& path, absl::string_view bytes);

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_REPLACE_FILE_H_
