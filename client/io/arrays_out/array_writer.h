#ifndef LOCALMASS_CLIENT_IO_ARRAYS_OUT_ARRAY_WRITER_H_
#define LOCALMASS_CLIENT_IO_ARRAYS_OUT_ARRAY_WRITER_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "client/io/arrays_out/layout.h"
#include "client/io/replace_file.h"

namespace localmass::io {

// Whether the path ends in .npz or .safetensors.
bool IsArraysFile(absl::string_view path);

// Writes named arrays to such a file as their values come, and holds none of
// them. An old file stays as it was until Commit succeeds.
class ArrayWriter {
 public:
  // The arrays' extents must be positive.
  static absl::StatusOr<std::unique_ptr<ArrayWriter>> Open(
      const std::string& path, std::vector<SavedArray> arrays);

  // The next bytes, in row-major order. They may span several arrays.
  absl::Status Append(absl::string_view bytes);
  absl::Status Commit();

 private:
  ArrayWriter(const std::string& path, std::vector<SavedArray> arrays);

  FileReplacement file_;
  std::vector<SavedArray> arrays_;
  std::unique_ptr<ArrayLayout> layout_;
  size_t begun_ = 0;
  size_t bytes_left_ = 0;  // Of the latest array that was begun.
};

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_ARRAYS_OUT_ARRAY_WRITER_H_
