#include "client/cpp/model_call.h"

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <stop_token>
#include <thread>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/time/clock.h"
#include "client/cpp/call_context.h"
#include "localmass/v1/service.grpc.pb.h"

namespace localmass::internal {
namespace {

// The channel's own policy for the calls that gRPC retries.
constexpr int kMostStarts = 4;
constexpr absl::Duration kFirstBackoff = absl::Milliseconds(100);
constexpr int kBackoffMultiplier = 3;

// False if `stop` cut it short.
bool Pause(absl::Duration time, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(
      lock, stop, absl::ToChronoNanoseconds(time), [] { return false; });
  return !stop.stop_requested();
}

// gRPC reads a connection only while some thread waits on it. Behind a slow
// model it would miss the answers to its pings, and give the replica up.
std::jthread KeepReading(grpc::Channel& channel) {
  return std::jthread([&channel](const std::stop_token& stop) {
    while (Pause(absl::Milliseconds(200), stop)) {
      channel.WaitForStateChange(
          channel.GetState(/*try_to_connect=*/false),
          std::chrono::system_clock::now() + std::chrono::milliseconds(2));
    }
  });
}

// A pause in which the channel can reconnect, as it does only while it is read.
bool PauseReading(grpc::Channel& channel, absl::Duration time,
                  const std::stop_token& stop) {
  const absl::Time end = absl::Now() + time;
  while (absl::Now() < end && !stop.stop_requested()) {
    channel.WaitForStateChange(
        channel.GetState(/*try_to_connect=*/true),
        std::chrono::system_clock::now() + std::chrono::milliseconds(10));
  }
  return !stop.stop_requested();
}

struct StreamOutcome {
  absl::StatusOr<v1::RunWithModelResponse> answer;
  bool replica_lost = false;
};

// A server's gRPC says CANCELLED of a stream that it cuts. HAProxy ends one
// without a status, which is UNKNOWN; the service itself never says that.
bool MeansLostReplica(const absl::Status& status, const CallOptions& options) {
  return absl::IsUnavailable(status) || absl::IsUnknown(status) ||
         (absl::IsCancelled(status) && !options.stop.stop_requested());
}

StreamOutcome StreamOnce(v1::LocalMassService::Stub& service,
                         const v1::RunWithModelRequest& request,
                         const RequestModels& models,
                         const CallOptions& options, absl::Duration timeout) {
  CallContext context(timeout, options.stop);
  const auto stream = service.RunWithModel(context.get());
  // For a function that fails or throws.
  absl::Cleanup abandon = [&] {
    context.get()->TryCancel();
    stream->Finish();
  };

  StreamOutcome outcome = {
      .answer = absl::InternalError("the server ended without an answer")};
  v1::RunWithModelResponse received;
  v1::RunWithModelRequest reply;
  // A write fails only if the stream has ended, which the next read finds too.
  stream->Write(request);
  while (stream->Read(&received)) {
    if (!received.has_query()) {
      outcome.answer = std::move(received);
      received = {};
      continue;
    }
    if (absl::Status status =
            models.Reply(received.query(), *reply.mutable_reply());
        !status.ok()) {
      return {.answer = std::move(status)};
    }
    stream->Write(reply);
  }
  std::move(abandon).Cancel();
  if (absl::Status status = context.StatusOf(stream->Finish()); !status.ok()) {
    outcome.replica_lost = MeansLostReplica(status, options);
    outcome.answer = std::move(status);
  }
  return outcome;
}

}  // namespace

absl::StatusOr<v1::RunWithModelResponse> CallWithModels(
    const std::shared_ptr<grpc::Channel>& channel, bool has_replicas,
    const v1::RunWithModelRequest& request, const RequestModels& models,
    const CallOptions& options) {
  const absl::Time deadline = absl::Now() + options.timeout;
  v1::LocalMassService::Stub service(channel);
  const std::jthread reader =
      has_replicas ? KeepReading(*channel) : std::jthread();
  absl::Duration backoff = kFirstBackoff;
  for (int start = 1;; ++start, backoff *= kBackoffMultiplier) {
    StreamOutcome outcome =
        StreamOnce(service, request, models, options, deadline - absl::Now());
    const bool again = has_replicas && outcome.replica_lost &&
                       start < kMostStarts && absl::Now() + backoff < deadline;
    if (!again) return std::move(outcome.answer);
    if (!PauseReading(*channel, backoff, options.stop))
      return absl::CancelledError("CANCELLED");
  }
}

}  // namespace localmass::internal
