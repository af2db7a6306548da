#ifndef LOCALMASS_CLIENT_IO_FILE_BYTES_H_
#define LOCALMASS_CLIENT_IO_FILE_BYTES_H_

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace localmass::io {

// A file's bytes, of which only those that are used get read. Copies share
// them.
class FileBytes {
 public:
  FileBytes() = default;
  // Bytes in memory, which must outlive this.
  // NOLINTBEGIN(google-explicit-constructor): they stand in for a file.
  FileBytes(absl::string_view bytes) : view_(bytes) {}
  FileBytes(const std::string& bytes) : view_(bytes) {}
  // NOLINTEND(google-explicit-constructor)

  static FileBytes Keep(std::string bytes);
  static absl::StatusOr<FileBytes> Map(const std::string& path);
  static absl::StatusOr<FileBytes> Map(int descriptor, int64_t start,
                                       size_t size);

  absl::string_view view() const { return view_; }
  size_t size() const { return view_.size(); }
  FileBytes Part(size_t start, size_t size = absl::string_view::npos) const;

  // Takes these bytes of a mapped file out of the resident memory. Any thread
  // may still use them, and they are then read again.
  void Release(size_t start, size_t end) const;

 private:
  absl::string_view view_;
  absl::string_view mapping_;  // Empty for bytes in memory.
  std::shared_ptr<const void> owner_;
};

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_FILE_BYTES_H_
