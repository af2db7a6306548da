#include "client/cpp/send_parts.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "core/exec/status_macros.h"

namespace localmass::parts {
namespace {

// gRPC does not tell how many replicas there are. Six calls fall evenly on one,
// two, three or six.
constexpr size_t kPartsInFlight = 6;
constexpr absl::Duration kFirstPause = absl::Milliseconds(250);
constexpr absl::Duration kLongestPause = absl::Seconds(8);

void Pause(absl::Duration length, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(
      lock, stop, absl::ToChronoMilliseconds(length), [] { return false; });
}

}  // namespace

absl::Status SendParts(
    absl::Span<const Divisible> arrays, int64_t most_coordinates,
    const PartsOptions& options,
    absl::FunctionRef<absl::StatusOr<Merge>(const Part&, const CallOptions&)>
        send) {
  LOCALMASS_ASSIGN_OR_RETURN(const std::vector<Part> parts,
                             PlanParts(arrays, most_coordinates));
  const absl::Time deadline = absl::Now() + options.call.timeout;
  std::stop_source abandon;
  const std::stop_callback forward(options.call.stop,
                                   [&] { abandon.request_stop(); });
  int64_t total = 0;
  for (const Part& part : parts) total += part.coordinates;

  // gRPC does not retry a call whose replica went while it was answering. Once
  // a part has been answered, much work is at stake, so a restart is waited for
  // too.
  std::atomic<bool> has_answer = false;
  const auto send_until_answered = [&](const Part& part) {
    for (absl::Duration pause = kFirstPause;; pause *= 2) {
      absl::StatusOr<Merge> merge = send(
          part,
          {.timeout = deadline - absl::Now(), .stop = abandon.get_token()});
      if (merge.ok()) has_answer = true;
      if (!absl::IsUnavailable(merge.status()) ||
          pause > (has_answer ? kLongestPause : kFirstPause)) {
        return merge;
      }
      // The server also refuses a part that it could not start in the time
      // left.
      if (has_answer && absl::Now() + pause > deadline) {
        merge = absl::DeadlineExceededError(
            "the time ran out before every part was answered");
      }
      if (absl::Now() + pause > deadline) return merge;
      Pause(pause, abandon.get_token());
    }
  };

  std::atomic<size_t> next = 0;
  std::mutex mutex;  // For the four below.
  std::condition_variable changed;
  size_t merged = 0;
  int64_t done = 0;
  absl::Status failure;
  const auto run = [&] {
    for (size_t k = next++; k < parts.size(); k = next++) {
      const absl::StatusOr<Merge> merge = send_until_answered(parts[k]);
      std::unique_lock lock(mutex);
      // An error waits for its turn too, so that the same one is always
      // reported.
      changed.wait(lock, [&] { return merged == k || !failure.ok(); });
      if (failure.ok()) failure = merge.ok() ? (*merge)() : merge.status();
      changed.notify_all();
      if (!failure.ok()) {
        abandon.request_stop();
        return;
      }
      ++merged;
      done += parts[k].coordinates;
      if (options.progress) options.progress(done, total);
    }
  };
  if (options.progress) options.progress(0, total);
  {
    std::vector<std::jthread> threads;
    for (size_t k = 1; k < std::min(kPartsInFlight, parts.size()); ++k)
      threads.emplace_back(run);
    run();
  }
  return failure;
}

absl::Status RefusalOfPart(const absl::Status& status,
                           int64_t first_coordinate) {
  if (!absl::IsInvalidArgument(status) || first_coordinate == 0) return status;
  return absl::InvalidArgumentError(
      absl::StrCat("in the part that starts at coordinate ", first_coordinate,
                   ", and counting from there: ", status.message()));
}

}  // namespace localmass::parts
