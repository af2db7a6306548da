#ifndef LOCALMASS_SERVER_RUNTIME_OPTIONS_H_
#define LOCALMASS_SERVER_RUNTIME_OPTIONS_H_

#include <cstdint>
#include <functional>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "server/admission/limits.h"
#include "server/runtime/host.h"

namespace localmass::server {

// What is known of a call once it has ended. It must hold nothing that the
// request said, which rules out the error's message.
struct CallRecord {
  absl::string_view method;
  absl::StatusCode code = absl::StatusCode::kOk;
  std::string refusal;  // The reason, if the server refused the call.
  absl::Duration queue_time;
  absl::Duration compute_time;
  int64_t request_bytes = 0;
  int64_t response_bytes = 0;
  int64_t memory_bytes = 0;  // The most that was set aside for it.
};

struct ConnectionCounts {
  int64_t open = 0;
  bool accepting = true;  // Whether a new connection would be served.
  // These three count those that the listener has closed since it started.
  int64_t refused = 0;    // At once, for want of room.
  int64_t displaced = 0;  // To make room for a newer one.
  int64_t timed_out = 0;  // Before their first byte.
};

// How busy the server is now.
struct Load {
  int64_t calls_in_flight = 0;
  int64_t calls_queued = 0;
  int64_t reserved_bytes = 0;
};

struct ListenerOptions {
  int64_t max_connections = 10'000;
  // For a connection's first byte, and again for the rest of its handshake.
  // gRPC's clients give up after as long.
  absl::Duration max_handshake_time = absl::Seconds(20);
  // For a port whose exchanges are all brief: it is never full, because old
  // connections are closed whatever they are doing.
  bool closes_oldest = false;
  // Told why, when new connections can no longer be served, and OK when they
  // can be again. It must not block.
  std::function<void(const absl::Status&)> on_accepting;
};

inline constexpr int kMostThreads = 1024;

struct ServerOptions {
  std::string address;  // Empty: reachable only in-process.
  int threads = UsableCpus();
  int compute_niceness = 0;        // Added to that of the threads that compute.
  int64_t max_queued_calls = 256;  // Small ones, and as many large ones.
  int64_t max_streams = 128;       // Calls of RunWithModel, each with a thread.
  Limits limits = {.max_memory_bytes = UsableMemoryBytes() / 2};
  // Clients look for new replicas only when they reconnect.
  absl::Duration max_connection_age = absl::Minutes(5);
  absl::Duration max_connection_idle = absl::Minutes(1);  // Without a call.
  ListenerOptions listener;
  // Called once for each call, on any of the server's threads: it must not
  // block.
  std::function<void(const CallRecord&)> on_call_end;
};

}  // namespace localmass::server

#endif  // LOCALMASS_SERVER_RUNTIME_OPTIONS_H_
