#ifndef LOCALMASS_CLIENT_IO_ARRAYS_OUT_LAYOUT_H_
#define LOCALMASS_CLIENT_IO_ARRAYS_OUT_LAYOUT_H_

#include <bit>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "client/io/replace_file.h"

namespace localmass::io {

struct SavedArray {
  enum class Type { kFloat64, kBool };

  int64_t bytes() const {
    int64_t size = type == Type::kBool ? 1 : 8;
    for (const int64_t extent : shape) size *= extent;
    return size;
  }

  std::string name;
  std::vector<int64_t> shape;
  Type type = Type::kFloat64;
};

// Writes what a format puts around the arrays' bytes.
class ArrayLayout {
 public:
  virtual ~ArrayLayout() = default;

  virtual void BeginArray(const SavedArray& /*array*/) {}
  // Hears the bytes that were appended to the file.
  virtual void SawData(absl::string_view /*bytes*/) {}
  virtual void EndArray() {}
  virtual void EndFile() {}
};

// Each begins `file`, which must outlive the result, or refuses the arrays.
absl::StatusOr<std::unique_ptr<ArrayLayout>> BeginNpz(
    absl::Span<const SavedArray> arrays, FileReplacement& file);
absl::StatusOr<std::unique_ptr<ArrayLayout>> BeginSafetensors(
    absl::Span<const SavedArray> arrays, FileReplacement& file);

// The integers' bytes, one after another, each in the width of its type.
template <typename... Integers>
std::string LittleEndian(Integers... values) {
  static_assert(std::endian::native == std::endian::little);
  std::string bytes;
  (bytes.append(reinterpret_cast<const char*>(&values), sizeof values), ...);
  return bytes;
}

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_ARRAYS_OUT_LAYOUT_H_
