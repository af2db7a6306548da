// A safetensors file is the length of a JSON header, that header, and the data.

#include <nlohmann/json.hpp>

#include "client/io/arrays_out/layout.h"
#include "client/io/text.h"

namespace localmass::io {

absl::StatusOr<std::unique_ptr<ArrayLayout>> BeginSafetensors(
    absl::Span<const SavedArray> arrays, FileReplacement& file) {
  nlohmann::json entries = nlohmann::json::object();
  int64_t offset = 0;
  for (const SavedArray& array : arrays) {
    if (absl::Status status = CheckUtf8(array.name); !status.ok())
      return status;
    if (array.name == "__metadata__") {
      return absl::InvalidArgumentError(
          "safetensors reserves the name __metadata__; --rename that variable");
    }
    entries[array.name] = {
        {"dtype", array.type == SavedArray::Type::kBool ? "BOOL" : "F64"},
        {"shape", array.shape},
        {"data_offsets", {offset, offset + array.bytes()}}};
    offset += array.bytes();
  }
  std::string header = entries.dump();
  header.append(-header.size() % sizeof(double), ' ');  // Aligns the data.
  constexpr size_t kLongestHeader = 100'000'000;        // That readers accept.
  if (header.size() > kLongestHeader) {
    return absl::InvalidArgumentError(
        "there are too many variables for safetensors; save a .npz file");
  }
  file.Append(LittleEndian(uint64_t{header.size()}) + header);
  return std::make_unique<ArrayLayout>();
}

}  // namespace localmass::io
