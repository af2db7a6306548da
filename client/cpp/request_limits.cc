#include "client/cpp/request_limits.h"

#include "absl/strings/str_cat.h"
#include "client/cpp/submessages.h"
#include "localmass/v1/batch.pb.h"

namespace localmass::internal {
namespace {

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
  return AllSubmessages(message, [&](const Message& child) {
    return FitsInDepth(child, levels_below);
  });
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
