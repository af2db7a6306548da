#include "client/io/draws/files.h"

#include <fcntl.h>
#include <glob.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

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

absl::StatusOr<MappedFile> MappedFile::Open(const std::string& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return absl::InvalidArgumentError(std::strerror(errno));
  const absl::Cleanup release = [file] { close(file); };
  struct stat facts {};
  if (fstat(file, &facts) != 0 || !S_ISREG(facts.st_mode)) {
    return absl::InvalidArgumentError("it is not a regular file");
  }
  if (facts.st_size == 0) return absl::InvalidArgumentError("it is empty");
  void* start = mmap(nullptr, facts.st_size, PROT_READ, MAP_PRIVATE, file, 0);
  if (start == MAP_FAILED) {
    return absl::InvalidArgumentError(std::strerror(errno));
  }
  return MappedFile(static_cast<char*>(start), facts.st_size);
}

void MappedFile::Unmap::operator()(char* start) const { munmap(start, size); }

}  // namespace localmass::io
