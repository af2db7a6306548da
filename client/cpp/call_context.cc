#include "client/cpp/call_context.h"

#include <algorithm>

#include "absl/time/clock.h"
#include "core/exec/field_error.h"

namespace localmass::internal {

CallContext::CallContext(absl::Duration timeout, const std::stop_token& stop)
    : cancel_(stop, Cancel{&context_}) {
  if (timeout == absl::InfiniteDuration()) return;
  context_.set_deadline(absl::ToChronoTime(
      absl::Now() + std::max(timeout, absl::ZeroDuration())));
}

absl::Status CallContext::StatusOf(const grpc::Status& status) const {
  if (status.ok()) return absl::OkStatus();
  // Both libraries number their codes alike.
  absl::Status failure(static_cast<absl::StatusCode>(status.error_code()),
                       status.error_message());
  const auto& trailers = context_.GetServerTrailingMetadata();
  for (const char* key : core::kErrorDetailKeys) {
    const auto detail = trailers.find(key);
    if (detail == trailers.end()) continue;
    failure.SetPayload(key, absl::Cord(absl::string_view(
                                detail->second.data(), detail->second.size())));
  }
  return failure;
}

}  // namespace localmass::internal
