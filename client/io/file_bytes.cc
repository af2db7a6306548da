#include "client/io/file_bytes.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "absl/cleanup/cleanup.h"

namespace localmass::io {

FileBytes FileBytes::Keep(std::string bytes) {
  auto kept = std::make_shared<const std::string>(std::move(bytes));
  FileBytes result(*kept);
  result.owner_ = std::move(kept);
  return result;
}

absl::StatusOr<FileBytes> FileBytes::Map(const std::string& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return absl::InvalidArgumentError(std::strerror(errno));
  const absl::Cleanup release = [file] { close(file); };
  struct stat facts {};
  if (fstat(file, &facts) != 0 || !S_ISREG(facts.st_mode)) {
    return absl::InvalidArgumentError("it is not a regular file");
  }
  if (facts.st_size == 0) return absl::InvalidArgumentError("it is empty");
  return Map(file, 0, facts.st_size);
}

absl::StatusOr<FileBytes> FileBytes::Map(int descriptor, int64_t start,
                                         size_t size) {
  const int64_t lead = start % sysconf(_SC_PAGESIZE);
  size += lead;
  void* pages =
      mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, start - lead);
  if (pages == MAP_FAILED) {
    return absl::InvalidArgumentError(std::strerror(errno));
  }
  FileBytes result;
  result.owner_ = std::shared_ptr<void>(
      pages, [size](void* mapped) { munmap(mapped, size); });
  result.mapping_ = {static_cast<const char*>(pages), size};
  result.view_ = result.mapping_.substr(lead);
  return result;
}

FileBytes FileBytes::Part(size_t start, size_t size) const {
  FileBytes part = *this;
  part.view_ = view_.substr(start, size);
  return part;
}

void FileBytes::Release(size_t start, size_t end) const {
  if (mapping_.empty() || start >= end) return;
  // The kernel maps a page's neighbors with it, up to a huge page.
  constexpr size_t kNeighborhood = 2 << 20;
  const size_t lead = view_.data() - mapping_.data();
  const size_t first = (lead + start) / kNeighborhood * kNeighborhood;
  const size_t last = std::min(
      mapping_.size(), ((lead + end) / kNeighborhood + 1) * kNeighborhood);
  madvise(const_cast<char*>(mapping_.data()) + first, last - first,
          MADV_DONTNEED);
}

}  // namespace localmass::io
