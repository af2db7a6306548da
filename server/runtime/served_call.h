// What unary calls and streams have in common.
#ifndef LOCALMASS_SERVER_RUNTIME_SERVED_CALL_H_
#define LOCALMASS_SERVER_RUNTIME_SERVED_CALL_H_

#include <atomic>
#include <chrono>
#include <functional>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "google/protobuf/descriptor.h"
#include "grpcpp/server_context.h"
#include "grpcpp/support/byte_buffer.h"
#include "server/runtime/environment.h"

namespace localmass::server {

using Clock = std::chrono::steady_clock;

// Every tag on a completion queue points at one of these.
using CallEvent = std::function<void(bool ok)>;

const google::protobuf::MethodDescriptor* MethodNamed(const std::string& name);

// In one piece, protobuf sizes each list once instead of doubling it.
absl::StatusOr<std::string> TakeBytes(grpc::ByteBuffer& buffer);
grpc::ByteBuffer ToBuffer(std::string bytes);

// One call's failure must not end the process that serves the others.
absl::StatusOr<std::string> AnswerOrCatch(
    absl::FunctionRef<absl::StatusOr<std::string>()> answer);

// DEADLINE_EXCEEDED: "<what>; the server's limit is <limit> (<name>)".
absl::Status OutOfTime(absl::string_view what, absl::Duration limit,
                       absl::string_view name);

// One RPC's place in the server's counts, its memory and its record. It owns
// itself.
class ServedCall {
 protected:
  explicit ServedCall(CallEnvironment& environment);
  virtual ~ServedCall() = default;

  const Limits& limits() const { return environment_.options.limits; }
  absl::Duration Age() const {
    return absl::FromChrono(Clock::now() - arrival_);
  }
  // From arrival to the caller's deadline.
  absl::Duration timeout() const { return timeout_; }

  // Counts the call as in flight, even if it fails: the server is stopping.
  absl::Status Arrive(const google::protobuf::MethodDescriptor& method);
  // Checks a request's size, and sets memory aside for TakeBytes.
  absl::Status MakeRoomFor(const grpc::ByteBuffer& request);

  // Fails once the caller or the server has given up. Any thread may ask.
  absl::Status CheckWanted() const;
  absl::Status CheckCallTime(absl::Duration spent) const;

  // Records the outcome, keeps only the response's memory, and returns the
  // status to send.
  grpc::Status Conclude(const absl::StatusOr<std::string>& response);
  // For when gRPC has closed the call. True if that cancelled it.
  bool NoteClosed();
  // Reports the call that arrived, and destroys it.
  void End();
  void Destroy();

  CallEnvironment& environment_;
  grpc::ServerContext context_;
  MemoryReservation memory_;
  CallRecord record_;

 private:
  Clock::time_point arrival_;
  absl::Duration timeout_;
  std::atomic<bool> cancelled_ = false;
  absl::StatusCode cancellation_ = absl::StatusCode::kCancelled;
};

}  // namespace localmass::server

#endif  // LOCALMASS_SERVER_RUNTIME_SERVED_CALL_H_
