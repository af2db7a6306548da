#ifndef LOCALMASS_CLIENT_IO_DRAWS_SCRATCH_FILE_H_
#define LOCALMASS_CLIENT_IO_DRAWS_SCRATCH_FILE_H_

#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "client/io/file_bytes.h"

namespace localmass::io {

// A temporary file without a name, which goes when the process does.
class ScratchFile {
 public:
  static absl::StatusOr<std::shared_ptr<ScratchFile>> Create();

  explicit ScratchFile(int descriptor) : descriptor_(descriptor) {}
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile();

  int64_t size() const { return size_; }
  absl::Status Append(absl::string_view bytes);

  // Any number of threads may read at once.
  absl::Status Read(int64_t start, absl::Span<double> values) const;
  absl::StatusOr<FileBytes> MapFrom(int64_t start) const {
    return FileBytes::Map(descriptor_, start, size_ - start);
  }

 private:
  int descriptor_;
  int64_t size_ = 0;
};

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_DRAWS_SCRATCH_FILE_H_
