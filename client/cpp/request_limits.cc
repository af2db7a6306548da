#include "client/cpp/request_limits.h"

#include <google/protobuf/descriptor.h>

#include <vector>

#include "absl/strings/str_cat.h"
#include "localmass/v1/batch.pb.h"

namespace localmass::internal {
namespace {

using ::google::protobuf::FieldDescriptor;
using ::google::protobuf::Message;

// Protobuf reads 100 levels; this leaves room for a batch around the request,
// which is not counted, so that a call fares the same inside one.
constexpr int kMaxDepth = 96;

bool FitsInDepth(const Message& message, int levels) {
  if (levels < 0) return false;
  const auto* type = message.GetDescriptor();
  const bool is_envelope = type == v1::RunBatchRequest::descriptor() ||
                           type == v1::Call::descriptor();
  const int levels_below = is_envelope ? levels : levels - 1;
  const auto& reflection = *message.GetReflection();
  std::vector<const FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const FieldDescriptor* field : fields) {
    if (field->cpp_type() != FieldDescriptor::CPPTYPE_MESSAGE) continue;
    const int count =
        field->is_repeated() ? reflection.FieldSize(message, field) : 1;
    for (int i = 0; i < count; ++i) {
      const Message& child =
          field->is_repeated()
              ? reflection.GetRepeatedMessage(message, field, i)
              : reflection.GetMessage(message, field);
      if (!FitsInDepth(child, levels_below)) return false;
    }
  }
  return true;
}

}  // namespace

absl::StatusOr<size_t> CheckedSize(const Message& request, size_t max_bytes) {
  if (!FitsInDepth(request, kMaxDepth)) {
    return absl::InvalidArgumentError(
        absl::StrCat("the request's measures are nested too deep; at most ",
                     kMaxDepth, " levels of messages can be sent"));
  }
  const size_t bytes = request.ByteSizeLong();
  if (bytes > max_bytes) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the request is ", bytes, " bytes; max_request_bytes is ", max_bytes));
  }
  return bytes;
}

}  // namespace localmass::internal
