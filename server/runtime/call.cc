#include "server/runtime/call.h"

#include <algorithm>
#include <chrono>
#include <exception>
#include <memory>
#include <new>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/exec/field_error.h"
#include "core/exec/status_macros.h"
#include "grpcpp/server_context.h"
#include "grpcpp/support/async_unary_call.h"
#include "grpcpp/support/byte_buffer.h"
#include "server/handlers/job.h"

namespace localmass::server {
namespace {

using Clock = std::chrono::steady_clock;
using Phase = CallEnvironment::Phase;
using Writer = grpc::ServerAsyncResponseWriter<grpc::ByteBuffer>;

// A call is small if it should take about 10 ms or less. One that outlasts its
// slice was misjudged, and starts again as a large call.
constexpr int64_t kSmallRequestBytes = 256 * kKiB;
constexpr double kSmallEvaluations = 300'000;
constexpr auto kSmallCallSlice = std::chrono::milliseconds(100);

// Clients drop a status whose headers pass 8 KiB, and escaping can triple it.
constexpr size_t kLongestErrorMessage = 2000;

struct Method {
  const google::protobuf::MethodDescriptor* descriptor;
  void (RawService::*request)(grpc::ServerContext*, grpc::ByteBuffer*, Writer*,
                              grpc::CompletionQueue*,
                              grpc::ServerCompletionQueue*, void*);
};

std::vector<Method> Methods() {
  const google::protobuf::ServiceDescriptor& service =
      *google::protobuf::DescriptorPool::generated_pool()->FindServiceByName(
          v1::LocalMassService::service_full_name());
  return {
      {service.FindMethodByName("ComputeBallMass"),
       &RawService::RequestComputeBallMass},
      {service.FindMethodByName("EstimateMassIndex"),
       &RawService::RequestEstimateMassIndex},
      {service.FindMethodByName("ComputeReKlBounds"),
       &RawService::RequestComputeReKlBounds},
      {service.FindMethodByName("AuditCoordinates"),
       &RawService::RequestAuditCoordinates},
      {service.FindMethodByName("AnalyzeModel"),
       &RawService::RequestAnalyzeModel},
      {service.FindMethodByName("RunBatch"), &RawService::RequestRunBatch},
  };
}

// In one piece, protobuf sizes each list once instead of doubling it.
absl::StatusOr<std::string> TakeBytes(grpc::ByteBuffer& buffer) {
  std::vector<grpc::Slice> slices;
  if (!buffer.Dump(&slices).ok()) {
    return absl::InvalidArgumentError("the request could not be read");
  }
  std::string bytes;
  bytes.reserve(buffer.Length());
  buffer.Clear();
  for (const grpc::Slice& slice : slices) {
    bytes.append(reinterpret_cast<const char*>(slice.begin()), slice.size());
  }
  return bytes;
}

grpc::ByteBuffer ToBuffer(std::string bytes) {
  auto* owned = new std::string(std::move(bytes));
  const grpc::Slice slice(
      owned->data(), owned->size(),
      [](void* string) { delete static_cast<std::string*>(string); }, owned);
  return {&slice, 1};
}

absl::Status Stopping() {
  return Refusal(
      absl::UnavailableError("the server is shutting down; try another"),
      "shutdown");
}

// One RPC, from waiting for a client to the last byte of the response. It owns
// itself. Events reach it on its queue's thread, and Run on the pool's.
class Call final : public Scheduler::Task {
 public:
  struct Event {
    Call* call;
    void (Call::*handle)(bool ok);
  };

  static void Await(CallEnvironment& environment,
                    grpc::ServerCompletionQueue& queue, Method method) {
    environment.alive.Increment();
    auto* call = new Call(environment, queue, method);
    call->context_.AsyncNotifyWhenDone(&call->closed_);
    (environment.service.*method.request)(&call->context_, &call->request_,
                                          &call->writer_, &queue, &queue,
                                          &call->arrived_);
  }

 private:
  Call(CallEnvironment& environment, grpc::ServerCompletionQueue& queue,
       Method method)
      : environment_(environment),
        queue_(queue),
        method_(method),
        memory_(environment.memory) {}

  const Limits& limits() const { return environment_.options.limits; }
  absl::Duration Age() const {
    return absl::FromChrono(Clock::now() - arrival_);
  }

  void OnArrived(bool ok) {
    if (!ok) return Destroy();  // The server has shut down.
    environment_.in_flight.Increment();
    arrival_ = Clock::now();
    // gRPC gives the latest time point to a call without a deadline.
    timeout_ = absl::FromChrono(context_.deadline()) - absl::Now();
    record_.method = method_.descriptor->name();
    record_.request_bytes = static_cast<int64_t>(request_.Length());
    if (absl::Status status = Accept(); !status.ok()) Finish(std::move(status));
    Await(environment_, queue_, method_);
  }

  absl::Status Accept() {
    if (environment_.phase != Phase::kServing) return Stopping();
    const auto bytes = static_cast<double>(record_.request_bytes);
    LOCALMASS_RETURN_IF_ERROR(CheckRequestSize(bytes, limits()));
    LOCALMASS_RETURN_IF_ERROR(memory_.Resize(2 * bytes));  // For TakeBytes.
    return Enqueue(bytes <= kSmallRequestBytes ? Lane::kSmall : Lane::kLarge);
  }

  // If this succeeds, the call belongs to another thread.
  absl::Status Enqueue(Lane lane) {
    enqueued_ = Clock::now();
    return environment_.scheduler.Submit(*this, lane);
  }

  void Run(Lane lane) override {
    const Clock::time_point start = Clock::now();
    record_.queue_time += absl::FromChrono(start - enqueued_);
    absl::StatusOr<std::string> response = AnswerOrCatch(lane, start);
    record_.compute_time += absl::FromChrono(Clock::now() - start);
    if (lane == Lane::kSmall && absl::IsAborted(response.status())) {
      absl::Status status = Enqueue(Lane::kLarge);
      if (status.ok()) return;
      response = std::move(status);
    }
    Finish(std::move(response));
  }

  // One call's failure must not end the process that serves the others.
  absl::StatusOr<std::string> AnswerOrCatch(Lane lane,
                                            Clock::time_point start) {
    try {
      return Answer(lane, start);
    } catch (const std::bad_alloc&) {
      return Refusal(absl::UnavailableError("the server ran out of memory"),
                     "out-of-memory");
    } catch (const std::exception& error) {
      return absl::InternalError(
          absl::StrCat("a fault in the server: ", error.what()));
    }
  }

  // ABORTED means that the call is too large for the small lane.
  absl::StatusOr<std::string> Answer(Lane lane, Clock::time_point start) {
    const bool small = lane == Lane::kSmall;
    slice_end_ = small ? start + kSmallCallSlice : Clock::time_point::max();
    LOCALMASS_RETURN_IF_ERROR(Interruption());
    LOCALMASS_RETURN_IF_ERROR(CheckWorthStarting());
    if (job_ == nullptr) {
      LOCALMASS_ASSIGN_OR_RETURN(std::string bytes, TakeBytes(request_));
      LOCALMASS_ASSIGN_OR_RETURN(
          job_, AdmitJob(*method_.descriptor->input_type(), std::move(bytes),
                         limits(), environment_.options.threads, memory_));
    }
    if (small && job_->evaluations() > kSmallEvaluations) {
      return absl::AbortedError("");
    }
    return job_->Run({.pool = small ? nullptr : &environment_.scheduler.pool(),
                      .interrupt = [this] { return Interruption(); },
                      .max_evaluations = limits().max_evaluations});
  }

  // Under lasting overload the oldest call is always about to expire, and a
  // server that started each in turn would finish none. Refusing leaves the
  // caller time to try another replica.
  absl::Status CheckWorthStarting() const {
    const absl::Duration allowed = std::min(timeout_, limits().max_call_time);
    if (record_.queue_time <= allowed / 2 ||
        environment_.scheduler.queued() == 0) {
      return absl::OkStatus();
    }
    return Refusal(
        absl::UnavailableError("the server is busy: the call spent half of its "
                               "time in the queue; try again"),
        "queue-time");
  }

  // Why the work should stop, if it should. Any thread may ask.
  absl::Status Interruption() const {
    if (cancelled_) return absl::CancelledError("the call was cancelled");
    if (environment_.phase == Phase::kStopping) return Stopping();
    const Clock::time_point now = Clock::now();
    if (absl::FromChrono(now - arrival_) > limits().max_call_time) {
      return Refusal(absl::DeadlineExceededError(absl::StrCat(
                         "the call ran out of time; the server's limit is ",
                         absl::FormatDuration(limits().max_call_time),
                         " (max-call-time)")),
                     "max-call-time");
    }
    return now > slice_end_ ? absl::AbortedError("") : absl::OkStatus();
  }

  // The last thing that any thread but the queue's does with the call.
  void Finish(absl::StatusOr<std::string> response) {
    job_.reset();
    request_.Clear();
    const absl::Status& status = response.status();
    record_.code = status.code();
    record_.refusal = RefusalReason(status);
    record_.response_bytes = status.ok() ? std::ssize(*response) : 0;
    record_.memory_bytes = memory_.peak_bytes();
    memory_.ShrinkTo(record_.response_bytes);
    if (status.ok()) {
      writer_.Finish(ToBuffer(*std::move(response)), grpc::Status::OK, &sent_);
    } else {
      for (const char* key : core::kErrorDetailKeys) {
        const std::string detail = core::DetailOf(status, key);
        if (!detail.empty() && detail.size() <= kLongestErrorMessage)
          context_.AddTrailingMetadata(key, detail);
      }
      writer_.FinishWithError(
          grpc::Status(
              static_cast<grpc::StatusCode>(status.code()),
              std::string(status.message().substr(0, kLongestErrorMessage))),
          &sent_);
    }
  }

  void OnSent(bool /*ok*/) { EndIfLastEvent(); }

  // The stream has ended: answered, cancelled, or past its deadline.
  void OnClosed(bool /*ok*/) {
    if (context_.IsCancelled()) {
      // A client whose deadline passes cancels the call. Its timer started
      // before ours, and ours was rounded up.
      cancellation_ = Age() >= 0.9 * timeout_
                          ? absl::StatusCode::kDeadlineExceeded
                          : absl::StatusCode::kCancelled;
      cancelled_ = true;
      if (environment_.scheduler.Withdraw(*this)) {
        record_.queue_time += absl::FromChrono(Clock::now() - enqueued_);
        Finish(absl::CancelledError());
      }
    }
    EndIfLastEvent();
  }

  void EndIfLastEvent() {
    if (--events_to_come_ > 0) return;
    if (record_.code == absl::StatusCode::kCancelled) {
      record_.code = cancellation_;
    }
    memory_.ShrinkTo(0);
    const auto& on_call_end = environment_.options.on_call_end;
    if (on_call_end) on_call_end(record_);
    environment_.in_flight.Decrement();
    Destroy();
  }

  void Destroy() {
    Tally& alive = environment_.alive;
    delete this;
    alive.Decrement();
  }

  CallEnvironment& environment_;
  grpc::ServerCompletionQueue& queue_;
  const Method method_;

  grpc::ServerContext context_;
  grpc::ByteBuffer request_;
  Writer writer_{&context_};
  Event arrived_{this, &Call::OnArrived};
  Event sent_{this, &Call::OnSent};
  Event closed_{this, &Call::OnClosed};
  int events_to_come_ = 2;  // Sent and closed, in either order.

  Clock::time_point arrival_;
  Clock::time_point enqueued_;
  Clock::time_point slice_end_;
  absl::Duration timeout_;  // From arrival to the caller's deadline.
  std::atomic<bool> cancelled_ = false;
  absl::StatusCode cancellation_ = absl::StatusCode::kCancelled;

  MemoryReservation memory_;
  std::unique_ptr<Job> job_;
  CallRecord record_;
};

}  // namespace

void AcceptCalls(CallEnvironment& environment,
                 grpc::ServerCompletionQueue& queue) {
  for (const Method& method : Methods()) {
    Call::Await(environment, queue, method);
  }
}

void ServeCalls(grpc::ServerCompletionQueue& queue) {
  void* tag = nullptr;
  bool ok = false;
  while (queue.Next(&tag, &ok)) {
    const auto [call, handle] = *static_cast<Call::Event*>(tag);
    (call->*handle)(ok);
  }
}

}  // namespace localmass::server
