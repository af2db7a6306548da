#include "client/io/replace_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <random>
#include <tuple>

#include "absl/strings/str_cat.h"

namespace localmass::io {
namespace {

// The functions here return an errno, or 0.

int WriteAll(int file, absl::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(file, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return errno;
    if (written > 0) bytes.remove_prefix(written);
  }
  return 0;
}

int Close(int file, int error) {
  return close(file) != 0 && error == 0 ? errno : error;
}

// Unlike canonical(), this also finds a file that is yet to be made.
std::filesystem::path BehindLinks(std::filesystem::path path) {
  constexpr int kMostLinks = 40;
  for (int i = 0; i < kMostLinks; ++i) {
    std::error_code no_link;
    const std::filesystem::path target =
        std::filesystem::read_symlink(path, no_link);
    if (no_link) break;
    path = path.parent_path() / target;
  }
  return path;
}

int WriteBesideAndRename(const std::filesystem::path& path,
                         const struct stat* old, absl::string_view bytes) {
  const std::filesystem::path temporary =
      path.parent_path() /
      absl::StrCat(".localmass-", std::random_device()(), ".tmp");
  const int file =
      open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
           old == nullptr ? 0666 : 0600);
  if (file < 0) return errno;
  int error = WriteAll(file, bytes);
  if (old != nullptr) {
    // Only root may give a file away, and some file systems have no modes.
    std::ignore = fchown(file, old->st_uid, old->st_gid);
    fchmod(file, old->st_mode & 07777);
  }
  if (error == 0 && fsync(file) != 0 && errno != EINVAL) error = errno;
  error = Close(file, error);
  if (error == 0 && std::rename(temporary.c_str(), path.c_str()) != 0) {
    error = errno;
  }
  if (error != 0) unlink(temporary.c_str());
  return error;
}

// A regular file gets its space first, so that a full disk leaves it whole.
int WriteInPlace(const std::string& path, const struct stat& old,
                 absl::string_view bytes) {
  const int file = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  if (file < 0) return errno;
  if (!S_ISREG(old.st_mode)) return Close(file, WriteAll(file, bytes));
  const auto size = static_cast<off_t>(bytes.size());
  int error = size > 0 ? posix_fallocate(file, 0, size) : 0;
  if (error == 0) error = WriteAll(file, bytes);
  if (ftruncate(file, error == 0 ? size : old.st_size) != 0 && error == 0) {
    error = errno;
  }
  return Close(file, error);
}

int Replace(const std::string& path, absl::string_view bytes) {
  struct stat old {};
  if (stat(path.c_str(), &old) != 0) {
    return errno == ENOENT
               ? WriteBesideAndRename(BehindLinks(path), nullptr, bytes)
               : errno;
  }
  if (!S_ISREG(old.st_mode)) return WriteInPlace(path, old, bytes);
  if (access(path.c_str(), W_OK) != 0) return errno;
  const int error = WriteBesideAndRename(BehindLinks(path), &old, bytes);
  // The file may be writable where its folder is not, or be mounted on its own
  // into a container.
  const bool cannot_rename =
      error == EACCES || error == EPERM || error == EROFS || error == EBUSY;
  return cannot_rename ? WriteInPlace(path, old, bytes) : error;
}

}  // namespace

absl::Status ReplaceFile(const std::string& path, absl::string_view bytes) {
  const int error = Replace(path, bytes);
  if (error == 0) return absl::OkStatus();
  return absl::DataLossError(
      absl::StrCat("cannot write ", path, ": ", std::strerror(error)));
}

}  // namespace localmass::io
