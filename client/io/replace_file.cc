#include "client/io/replace_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <random>
#include <tuple>
#include <utility>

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
  const bool exists = stat(path.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) return WriteInPlace(path, old, bytes);
  FileReplacement replacement(path);
  replacement.Append(bytes);
  replacement.Commit();
  // The file may be writable where its folder is not, or be mounted on its own
  // into a container.
  const int error = replacement.error();
  const bool cannot_rename =
      error == EACCES || error == EPERM || error == EROFS || error == EBUSY;
  return exists && cannot_rename ? WriteInPlace(path, old, bytes) : error;
}

absl::Status StatusOfWriting(const std::string& path, int error) {
  if (error == 0) return absl::OkStatus();
  return absl::DataLossError(
      absl::StrCat("cannot write ", path, ": ", std::strerror(error)));
}

std::atomic<const char*> unfinished_file = nullptr;

}  // namespace

absl::Status ReplaceFile(const std::string& path, absl::string_view bytes) {
  return StatusOfWriting(path, Replace(path, bytes));
}

FileReplacement::FileReplacement(std::string path)
    : path_(std::move(path)), real_path_(BehindLinks(path_)) {
  struct stat old {};
  const bool exists = stat(path_.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) {
    error_ = S_ISDIR(old.st_mode) ? EISDIR : ESPIPE;
  } else if (exists ? access(path_.c_str(), W_OK) != 0 : errno != ENOENT) {
    error_ = errno;
  }
  if (error_ != 0) return;
  std::string temporary =
      std::filesystem::path(real_path_).parent_path() /
      absl::StrCat(".localmass-", std::random_device()(), ".tmp");
  file_ = open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
               exists ? 0600 : 0666);
  if (file_ < 0) {
    error_ = errno;
    return;
  }
  temporary_ = std::move(temporary);
  unfinished_file = temporary_.c_str();
  if (exists) {
    // Only root may give a file away, and some file systems have no modes.
    std::ignore = fchown(file_, old.st_uid, old.st_gid);
    fchmod(file_, old.st_mode & 07777);
  }
}

FileReplacement::~FileReplacement() {
  unfinished_file = nullptr;
  if (file_ >= 0) close(file_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void FileReplacement::Append(absl::string_view bytes) {
  if (error_ != 0) return;
  error_ = WriteAll(file_, bytes);
  size_ += std::ssize(bytes);
  // The disk then works meanwhile, and Commit has little to wait for.
  constexpr int64_t kBatch = 1 << 20;
  if (size_ - sent_to_disk_ >= kBatch) {
    const int64_t end = size_ / kBatch * kBatch;
    sync_file_range(file_, sent_to_disk_, end - sent_to_disk_,
                    SYNC_FILE_RANGE_WRITE);
    sent_to_disk_ = end;
  }
}

void FileReplacement::Overwrite(int64_t offset, absl::string_view bytes) {
  if (error_ != 0) return;
  error_ = lseek(file_, offset, SEEK_SET) < 0 ? errno : WriteAll(file_, bytes);
  if (error_ == 0 && lseek(file_, 0, SEEK_END) < 0) error_ = errno;
}

void FileReplacement::Commit() {
  if (error_ != 0) return;
  if (fsync(file_) != 0 && errno != EINVAL) error_ = errno;
  error_ = Close(std::exchange(file_, -1), error_);
  if (error_ == 0 && std::rename(temporary_.c_str(), real_path_.c_str()) != 0)
    error_ = errno;
  if (error_ != 0) return;
  unfinished_file = nullptr;
  temporary_.clear();
}

absl::Status FileReplacement::status() const {
  return StatusOfWriting(path_, error_);
}

void RemoveUnfinishedFile() {
  if (const char* path = unfinished_file) unlink(path);
}

}  // namespace localmass::io
