#include "client/io/draws/files.h"

#include <glob.h>
#include <unistd.h>

#include "absl/cleanup/cleanup.h"

namespace localmass::io {

absl::StatusOr<std::vector<std::string>> ExpandGlob(
    const std::string& pattern) {
  if (pattern.find_first_of("*?[") == std::string::npos ||
      access(pattern.c_str(), F_OK) == 0) {
    return std::vector{pattern};
  }
  glob_t matches{};
  const absl::Cleanup release = [&] { globfree(&matches); };
  // The quotes that kept the shell from the stars also kept it from a ~.
  if (glob(pattern.c_str(), GLOB_TILDE, nullptr, &matches) != 0) {
    return absl::InvalidArgumentError("no file matches");
  }
  return std::vector<std::string>(matches.gl_pathv,
                                  matches.gl_pathv + matches.gl_pathc);
}

}  // namespace localmass::io
