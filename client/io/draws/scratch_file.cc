#include "client/io/draws/scratch_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <string>

#include "absl/strings/str_cat.h"

namespace localmass::io {
namespace {

std::string ScratchFolder() {
  const char* folder = std::getenv("TMPDIR");
  return folder != nullptr && *folder != '\0' ? folder : "/tmp";
}

absl::Status ScratchFailure(int error) {
  return absl::FailedPreconditionError(absl::StrCat(
      "the values need a temporary file, which could not be used in ",
      ScratchFolder(), " (", std::strerror(error),
      "); set TMPDIR to another folder"));
}

}  // namespace

absl::StatusOr<std::shared_ptr<ScratchFile>> ScratchFile::Create() {
  std::string path = ScratchFolder() + "/localmass-XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) return ScratchFailure(errno);
  unlink(path.c_str());
  return std::make_shared<ScratchFile>(descriptor);
}

ScratchFile::~ScratchFile() { close(descriptor_); }

absl::Status ScratchFile::Append(absl::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor_, bytes.data(), bytes.size());
    if (count < 0) return ScratchFailure(errno);
    bytes.remove_prefix(count);
    size_ += count;
  }
  return absl::OkStatus();
}

absl::Status ScratchFile::Read(int64_t start, absl::Span<double> values) const {
  auto* next = reinterpret_cast<char*>(values.data());
  for (size_t left = values.size() * sizeof(double); left > 0;) {
    const ssize_t count = pread(descriptor_, next, left, start);
    if (count <= 0) return ScratchFailure(count < 0 ? errno : EIO);
    next += count;
    start += count;
    left -= count;
  }
  return absl::OkStatus();
}

}  // namespace localmass::io
