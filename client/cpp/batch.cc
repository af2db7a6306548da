#include "client/cpp/batch.h"

#include <algorithm>
#include <mutex>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "client/cpp/request_limits.h"

namespace localmass::internal {
namespace {

// A part is worth its own round trip from this many calls, or this many bytes.
constexpr size_t kCallsPerPart = 16;
constexpr size_t kBytesPerPart = 1 << 20;

}  // namespace

absl::StatusOr<v1::RunBatchResponse> RunInParts(
    const v1::RunBatchRequest& batch, int max_parts, size_t max_request_bytes,
    const std::stop_token& stop, SendBatch send) {
  v1::RunBatchResponse response;
  std::vector<int> sendable;
  size_t bytes = 0;
  for (int i = 0; i < batch.calls_size(); ++i) {
    v1::Result& result = *response.add_results();
    const auto size = CheckedSize(batch.calls(i), max_request_bytes);
    if (size.ok()) {
      sendable.push_back(i);
      bytes += *size;
    } else {
      result.set_code(size.status().raw_code());
      result.set_message(std::string(size.status().message()));
    }
  }
  const size_t worthwhile = std::min(
      sendable.size(),
      std::max(sendable.size() / kCallsPerPart, bytes / kBytesPerPart));
  const size_t parts = std::clamp<size_t>(worthwhile, 1, max_parts);
  if (parts == 1 && std::cmp_equal(sendable.size(), batch.calls_size())) {
    return send(batch, stop);
  }
  if (sendable.empty()) return response;

  std::stop_source abandon;
  const std::stop_callback forward(stop, [&] { abandon.request_stop(); });
  std::once_flag failed;
  absl::Status failure;
  // Calls are dealt like cards, because neighbours tend to cost alike.
  const auto run_part = [&](size_t first) {
    v1::RunBatchRequest part;
    for (size_t i = first; i < sendable.size(); i += parts) {
      *part.add_calls() = batch.calls(sendable[i]);
    }
    auto answer = send(part, abandon.get_token());
    if (answer.ok() && answer->results_size() != part.calls_size()) {
      answer = absl::InternalError(
          absl::StrCat("the server gave ", answer->results_size(),
                       " results for ", part.calls_size(), " calls"));
    }
    if (!answer.ok()) {
      std::call_once(failed, [&] { failure = answer.status(); });
      abandon.request_stop();
      return;
    }
    size_t i = first;
    for (v1::Result& result : *answer->mutable_results()) {
      *response.mutable_results(sendable[i]) = std::move(result);
      i += parts;
    }
  };
  {
    std::vector<std::jthread> threads;
    for (size_t part = 1; part < parts; ++part) {
      threads.emplace_back(run_part, part);
    }
    run_part(0);
  }
  if (!failure.ok()) return failure;
  return response;
}

}  // namespace localmass::internal
