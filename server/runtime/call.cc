#include "server/runtime/call.h"

#include <algorithm>
#include <chrono>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "core/exec/status_macros.h"
#include "grpcpp/support/async_unary_call.h"
#include "server/handlers/job.h"
#include "server/runtime/model_stream.h"
#include "server/runtime/served_call.h"

namespace localmass::server {
namespace {

using Writer = grpc::ServerAsyncResponseWriter<grpc::ByteBuffer>;

// A call is small if it should take about 10 ms or less. One that outlasts its
// slice was misjudged, and starts again as a large call.
constexpr int64_t kSmallRequestBytes = 256 * kKiB;
constexpr double kSmallEvaluations = 300'000;
constexpr auto kSmallCallSlice = std::chrono::milliseconds(100);

struct Method {
  const google::protobuf::MethodDescriptor* descriptor;
  void (RawService::*request)(grpc::ServerContext*, grpc::ByteBuffer*, Writer*,
                              grpc::CompletionQueue*,
                              grpc::ServerCompletionQueue*, void*);
};

std::vector<Method> Methods() {
  return {
      {MethodNamed("ComputeBallMass"), &RawService::RequestComputeBallMass},
      {MethodNamed("ComputeCoordinateMasses"),
       &RawService::RequestComputeCoordinateMasses},
      {MethodNamed("EstimateMassIndex"), &RawService::RequestEstimateMassIndex},
      {MethodNamed("ComputeReKlBounds"), &RawService::RequestComputeReKlBounds},
      {MethodNamed("AuditCoordinates"), &RawService::RequestAuditCoordinates},
      {MethodNamed("ComputeBayesFactors"),
       &RawService::RequestComputeBayesFactors},
      {MethodNamed("AnalyzeModel"), &RawService::RequestAnalyzeModel},
      {MethodNamed("RunBatch"), &RawService::RequestRunBatch},
  };
}

// One unary RPC, from waiting for a client to the last byte of the response.
// Events reach it on its queue's thread, and Run on the pool's.
class Call final : public ServedCall, public Scheduler::Task {
 public:
  static void Await(CallEnvironment& environment,
                    grpc::ServerCompletionQueue& queue, Method method) {
    auto* call = new Call(environment, queue, method);
    call->context_.AsyncNotifyWhenDone(&call->closed_);
    (environment.service.*method.request)(&call->context_, &call->request_,
                                          &call->writer_, &queue, &queue,
                                          &call->arrived_);
  }

 private:
  Call(CallEnvironment& environment, grpc::ServerCompletionQueue& queue,
       Method method)
      : ServedCall(environment), queue_(queue), method_(method) {}

  void OnArrived(bool ok) {
    if (!ok) return Destroy();  // The server has shut down.
    if (absl::Status status = Accept(); !status.ok()) Finish(std::move(status));
    Await(environment_, queue_, method_);
  }

  absl::Status Accept() {
    record_.request_bytes = static_cast<int64_t>(request_.Length());
    LOCALMASS_RETURN_IF_ERROR(Arrive(*method_.descriptor));
    LOCALMASS_RETURN_IF_ERROR(MakeRoomFor(request_));
    return Enqueue(record_.request_bytes <= kSmallRequestBytes ? Lane::kSmall
                                                               : Lane::kLarge);
  }

  // If this succeeds, the call belongs to another thread.
  absl::Status Enqueue(Lane lane) {
    enqueued_ = Clock::now();
    return environment_.scheduler.Submit(*this, lane);
  }

  void Run(Lane lane) override {
    const Clock::time_point start = Clock::now();
    record_.queue_time += absl::FromChrono(start - enqueued_);
    absl::StatusOr<std::string> response =
        AnswerOrCatch([&] { return Answer(lane, start); });
    record_.compute_time += absl::FromChrono(Clock::now() - start);
    if (lane == Lane::kSmall && absl::IsAborted(response.status())) {
      absl::Status status = Enqueue(Lane::kLarge);
      if (status.ok()) return;
      response = std::move(status);
    }
    Finish(std::move(response));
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
    const absl::Duration allowed = std::min(timeout(), limits().max_call_time);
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
    LOCALMASS_RETURN_IF_ERROR(CheckWanted());
    LOCALMASS_RETURN_IF_ERROR(CheckCallTime(Age()));
    return Clock::now() > slice_end_ ? absl::AbortedError("")
                                     : absl::OkStatus();
  }

  // The last thing that any thread but the queue's does with the call.
  void Finish(absl::StatusOr<std::string> response) {
    job_.reset();
    request_.Clear();
    const grpc::Status status = Conclude(response);
    if (status.ok()) {
      writer_.Finish(ToBuffer(*std::move(response)), status, &sent_);
    } else {
      writer_.FinishWithError(status, &sent_);
    }
  }

  // The stream has ended: answered, cancelled, or past its deadline.
  void OnClosed() {
    if (NoteClosed() && environment_.scheduler.Withdraw(*this)) {
      record_.queue_time += absl::FromChrono(Clock::now() - enqueued_);
      Finish(absl::CancelledError());
    }
    EndIfLastEvent();
  }

  void EndIfLastEvent() {
    if (--events_to_come_ == 0) End();
  }

  grpc::ServerCompletionQueue& queue_;
  const Method method_;

  grpc::ByteBuffer request_;
  Writer writer_{&context_};
  CallEvent arrived_ = [this](bool ok) { OnArrived(ok); };
  CallEvent sent_ = [this](bool) { EndIfLastEvent(); };
  CallEvent closed_ = [this](bool) { OnClosed(); };
  int events_to_come_ = 2;  // Sent and closed, in either order.

  Clock::time_point enqueued_;
  Clock::time_point slice_end_;
  std::unique_ptr<Job> job_;
};

}  // namespace

void AcceptCalls(CallEnvironment& environment,
                 grpc::ServerCompletionQueue& queue) {
  for (const Method& method : Methods()) {
    Call::Await(environment, queue, method);
  }
  AcceptModelStreams(environment, queue);
}

void ServeCalls(grpc::ServerCompletionQueue& queue) {
  void* tag = nullptr;
  bool ok = false;
  while (queue.Next(&tag, &ok)) {
    // A copy, because the event may destroy the call that holds it.
    const CallEvent handle = *static_cast<CallEvent*>(tag);
    handle(ok);
  }
}

}  // namespace localmass::server
