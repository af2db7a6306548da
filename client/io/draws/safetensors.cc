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

absl::StatusOr<Tensor> ParseTensor(const json& entry, absl::string_view data) {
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
  Tensor tensor{
      type->get<std::string>(), *shape,
      data.substr(offsets->front(), offsets->back() - offsets->front())};
  const std::optional<NumberType> number = TensorType(tensor.type);
  if (number && Product(*shape) * number->bytes != tensor.data.size()) {
    return absl::InvalidArgumentError(
        absl::StrCat("its ", tensor.data.size(), " bytes are not ", tensor.type,
                     " of shape ", ShapeText(*shape)));
  }
  return tensor;
}

// The format demands it, and it exposes a name that the header gives twice.
bool FillExactly(const std::map<std::string, Tensor>& tensors,
                 absl::string_view data) {
  std::vector<std::pair<const char*, size_t>> spans;
  spans.reserve(tensors.size());
  for (const auto& [name, tensor] : tensors) {
    spans.emplace_back(tensor.data.data(), tensor.data.size());
  }
  absl::c_sort(spans);
  for (const auto& [start, size] : spans) {
    if (start != data.data()) return false;
    data.remove_prefix(size);
  }
  return data.empty();
}

}  // namespace

absl::StatusOr<std::map<std::string, Tensor>> ParseSafetensors(
    absl::string_view file) {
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
  const absl::string_view data = file.substr(static_cast<size_t>(length));
  const json header = json::parse(file.data(), data.data(), nullptr,
                                  /*allow_exceptions=*/false);
  if (!header.is_object()) {
    return absl::InvalidArgumentError("its header is not valid JSON");
  }
  std::map<std::string, Tensor> tensors;
  for (const auto& [name, entry] : header.get_ref<const json::object_t&>()) {
    if (name == "__metadata__") continue;
    absl::StatusOr<Tensor> tensor = ParseTensor(entry, data);
    if (!tensor.ok()) return At("tensor " + Quoted(name), tensor.status());
    tensors.emplace(name, *std::move(tensor));
  }
  if (!FillExactly(tensors, data)) {
    return absl::InvalidArgumentError(
        "its tensors overlap or leave gaps, so it is damaged");
  }
  return tensors;
}

}  // namespace localmass::io
