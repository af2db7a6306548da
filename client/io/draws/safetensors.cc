#include "client/io/draws/safetensors.h"

#include <nlohmann/json.hpp>
#include <optional>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "client/io/draws/number_type.h"
#include "client/io/draws/variable.h"
#include "client/io/text.h"

namespace localmass::io {
namespace {

using ::nlohmann::json;

constexpr size_t kLengthBytes = 8;
// Room for 100,000 tensors. JSON takes many times its size once parsed.
constexpr double kMaxHeaderBytes = 16 << 20;

std::optional<std::vector<int64_t>> Counts(const json& entry, const char* key) {
  const auto list = entry.find(key);
  if (list == entry.end() || !list->is_array()) return std::nullopt;
  std::vector<int64_t> counts;
  for (const json& item : *list) {
    if (!item.is_number_unsigned() || item.get<uint64_t>() > INT64_MAX) {
      return std::nullopt;
    }
    counts.push_back(item.get<int64_t>());
  }
  return counts;
}

// Where each tensor's bytes start and end.
using ByteRanges = std::vector<std::pair<size_t, size_t>>;

absl::StatusOr<Tensor> ParseTensor(const json& entry, const FileBytes& data,
                                   ByteRanges& ranges) {
  const auto type = entry.find("dtype");
  const auto shape = Counts(entry, "shape");
  const auto offsets = Counts(entry, "data_offsets");
  if (type == entry.end() || !type->is_string() || !shape || !offsets ||
      offsets->size() != 2 || offsets->front() > offsets->back()) {
    return absl::InvalidArgumentError(
        "it needs a dtype, a shape and two data_offsets in order");
  }
  if (std::cmp_greater(offsets->back(), data.size())) {
    return absl::InvalidArgumentError(
        "it ends past the end of the file, which may be cut short");
  }
  const auto [start, end] =
      ranges.emplace_back(offsets->front(), offsets->back());
  const FileBytes bytes = data.Part(start, end - start);
  const std::string name = type->get<std::string>();
  const std::optional<NumberType> number = TensorType(name);
  if (number && Product(*shape) * number->bytes != bytes.size()) {
    return absl::InvalidArgumentError(
        absl::StrCat("its ", bytes.size(), " bytes are not ", name,
                     " of shape ", ShapeText(*shape)));
  }
  return Tensor{
      .type_name = name,
      .type = number,
      .shape = *shape,
      .open = [bytes](int64_t) -> absl::StatusOr<FileBytes> { return bytes; }};
}

// The format demands it, and it exposes a name that the header gives twice.
bool FillExactly(ByteRanges ranges, size_t bytes) {
  absl::c_sort(ranges);
  size_t filled = 0;
  for (const auto& [start, end] : ranges) {
    if (start != filled) return false;
    filled = end;
  }
  return filled == bytes;
}

}  // namespace

absl::StatusOr<Tensors> ParseSafetensors(const FileBytes& bytes) {
  absl::string_view file = bytes.view();
  if (file.size() <= kLengthBytes || file[kLengthBytes] != '{') {
    return absl::InvalidArgumentError(
        absl::StartsWith(file, "version https://git-lfs")
            ? "it is a Git LFS pointer; fetch the file with git lfs pull"
            : "it is not a safetensors file");
  }
  double length = 0;
  NumpyType("<u8")->decode(file.substr(0, kLengthBytes), &length);
  file.remove_prefix(kLengthBytes);
  if (length > kMaxHeaderBytes || length > static_cast<double>(file.size())) {
    return absl::InvalidArgumentError(
        absl::StrCat("its header claims ", length,
                     " bytes, more than the file or the limit of 16 MiB"));
  }
  const FileBytes data = bytes.Part(kLengthBytes + static_cast<size_t>(length));
  const json header = json::parse(file.data(), data.view().data(), nullptr,
                                  /*allow_exceptions=*/false);
  if (!header.is_object()) {
    return absl::InvalidArgumentError("its header is not valid JSON");
  }
  Tensors tensors;
  ByteRanges ranges;
  for (const auto& [name, entry] : header.get_ref<const json::object_t&>()) {
    if (name == "__metadata__") continue;
    absl::StatusOr<Tensor> tensor = ParseTensor(entry, data, ranges);
    if (!tensor.ok()) return At("tensor " + Quoted(name), tensor.status());
    tensors.emplace(name, *std::move(tensor));
  }
  if (!FillExactly(std::move(ranges), data.size())) {
    return absl::InvalidArgumentError(
        "its tensors overlap or leave gaps, so it is damaged");
  }
  return tensors;
}

}  // namespace localmass::io
