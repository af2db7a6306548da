#ifndef LOCALMASS_SERVER_ADMISSION_LIMITS_H_
#define LOCALMASS_SERVER_ADMISSION_LIMITS_H_

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "server/field_path.h"

namespace localmass::server {

inline constexpr int64_t kKiB = 1024;
inline constexpr int64_t kMiB = 1024 * kKiB;
inline constexpr int64_t kGiB = 1024 * kMiB;

// The most that one call may ask for. Each has a flag of localmass-server.
struct Limits {
  int64_t max_request_bytes = 512 * kMiB;
  int64_t max_response_bytes = 64 * kMiB;
  // Shared by all calls in flight; see MemoryForLargeCalls.
  int64_t max_memory_bytes = kGiB;
  int64_t max_coordinates = 50'000'000;
  int64_t max_matrix_side = 4096;
  int64_t max_radii = 10'000;
  int max_depth = 24;  // Measures around a measure.
  int64_t max_evaluations = 10'000'000'000;
  absl::Duration max_call_time = absl::Minutes(5);
  // Of RunWithModel, where max_call_time counts only the server's computing:
  // the wait for one message, and the whole call.
  absl::Duration max_reply_time = absl::Minutes(1);
  absl::Duration max_stream_time = absl::Minutes(30);
};

// A level of measures is two of messages, and protobuf parses 100 at most.
inline constexpr int kHighestMaxDepth = 45;

// The rest is kept for small calls, so that large ones cannot shut them out.
inline int64_t MemoryForLargeCalls(int64_t max_memory_bytes) {
  return max_memory_bytes - max_memory_bytes / 16;
}

// Marks an error as the server's refusal. `reason` labels it in logs and
// metrics, so it must come from a small fixed set.
absl::Status Refusal(absl::Status status, absl::string_view reason);
// Empty for any other status.
std::string RefusalReason(const absl::Status& status);

// INVALID_ARGUMENT: "<what>; the server's limit is <limit> (<name>)".
absl::Status OverLimit(absl::string_view what, absl::string_view limit,
                       absl::string_view name);

// Refuses with "<path> <verb> <count><unit>", as in "radii has 9 values".
absl::Status CheckCount(const FieldPath& path, absl::string_view verb,
                        double count, absl::string_view unit, int64_t limit,
                        absl::string_view limit_name);

// Each refuses what passes its limit. Sizes are doubles, because an estimate
// for a wild request does not fit in an integer.
absl::Status CheckRequestSize(double bytes, const Limits& limits);
absl::Status CheckResponseSize(double bytes, const Limits& limits);
absl::Status CheckMemory(double bytes, int64_t max_memory_bytes);
absl::Status CheckWork(double evaluations, const Limits& limits);

}  // namespace localmass::server

#endif  // LOCALMASS_SERVER_ADMISSION_LIMITS_H_
