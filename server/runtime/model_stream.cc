#include "server/runtime/model_stream.h"

#include <algorithm>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/exec/status_macros.h"
#include "grpcpp/support/async_stream.h"
#include "server/handlers/job.h"
#include "server/handlers/model_messages.h"
#include "server/runtime/served_call.h"

namespace localmass::server {
namespace {

// How often a stream that waits asks whether it should stop.
constexpr absl::Duration kStreamPollPeriod = absl::Milliseconds(100);

// One RunWithModel call. The core asks for blocks from deep inside its loops,
// so the call has a thread of its own, which sleeps while the caller works and
// holds a permit only while it computes. Events come on the queue's thread.
class ModelStream final : public ServedCall, public ModelCaller {
 public:
  static void Await(CallEnvironment& environment,
                    grpc::ServerCompletionQueue& queue) {
    auto* call = new ModelStream(environment, queue);
    call->context_.AsyncNotifyWhenDone(&call->closed_);
    environment.service.RequestRunWithModel(&call->context_, &call->stream_,
                                            &queue, &queue, &call->arrived_);
  }

 private:
  ModelStream(CallEnvironment& environment, grpc::ServerCompletionQueue& queue)
      : ServedCall(environment), queue_(queue) {}

  void OnArrived(bool ok) {
    if (!ok) return Destroy();  // The server has shut down.
    Await(environment_, queue_);
    absl::Status status = Arrive(*MethodNamed("RunWithModel"));
    if (status.ok()) status = environment_.streams.Start([this] { Serve(); });
    if (status.ok()) return;
    StartFinishing(status);
    Leave(std::unique_lock(mutex_), serving_);
  }

  // The whole life of the call's thread.
  void Serve() {
    absl::StatusOr<std::string> response =
        AnswerOrCatch([this] { return Answer(); });
    StopComputing();
    // The core may have put its own words around the stream's failure.
    if (!failure_.ok()) response = failure_;
    Finish(std::move(response));
    Leave(std::unique_lock(mutex_), serving_);
  }

  absl::StatusOr<std::string> Answer() {
    StartReading();
    LOCALMASS_RETURN_IF_ERROR(AwaitMessage("request"));
    record_.request_bytes = static_cast<int64_t>(incoming_.Length());
    LOCALMASS_RETURN_IF_ERROR(MakeRoomFor(incoming_));
    LOCALMASS_RETURN_IF_ERROR(StartComputing());
    LOCALMASS_ASSIGN_OR_RETURN(std::string bytes, TakeBytes(incoming_));
    LOCALMASS_ASSIGN_OR_RETURN(
        const std::unique_ptr<Job> job,
        AdmitModelJob(std::move(bytes), limits(), memory_, *this));
    return job->Run({.interrupt = [this] { return Interruption(); },
                     .max_evaluations = limits().max_evaluations});
  }

  absl::Status Ask(const ModelBlock& block) override {
    if (failure_.ok()) failure_ = Exchange(block);
    return failure_;
  }

  absl::Status Exchange(const ModelBlock& block) {
    LOCALMASS_RETURN_IF_ERROR(Interruption());
    const grpc::ByteBuffer query = ToBuffer(QueryBytes(block));
    StopComputing();
    StartReading();
    Begin(writing_);
    stream_.Write(query, &written_);
    LOCALMASS_RETURN_IF_ERROR(AwaitMessage("reply"));
    LOCALMASS_RETURN_IF_ERROR(CheckReplySize(incoming_.Length(), block));
    LOCALMASS_RETURN_IF_ERROR(StartComputing());
    LOCALMASS_ASSIGN_OR_RETURN(const std::string reply, TakeBytes(incoming_));
    return ReadReply(reply, block, limits());
  }

  // Why the work should stop, if it should.
  absl::Status Interruption() const {
    LOCALMASS_RETURN_IF_ERROR(failure_);
    LOCALMASS_RETURN_IF_ERROR(CheckWanted());
    if (Age() > limits().max_stream_time) {
      return OutOfTime("the call and its model ran out of time",
                       limits().max_stream_time, "max-stream-time");
    }
    return CheckCallTime(ComputeTime());
  }

  absl::Duration ComputeTime() const {
    if (!computing_since_) return record_.compute_time;
    return record_.compute_time +
           absl::FromChrono(Clock::now() - *computing_since_);
  }

  absl::Status StartComputing() {
    const Clock::time_point asked = Clock::now();
    absl::Status status =
        environment_.permits.Acquire([this] { return Interruption(); });
    const Clock::time_point now = Clock::now();
    record_.queue_time += absl::FromChrono(now - asked);
    if (status.ok()) computing_since_ = now;
    return status;
  }

  void StopComputing() {
    if (!computing_since_) return;
    record_.compute_time = ComputeTime();
    computing_since_.reset();
    environment_.permits.Release();
  }

  void StartReading() {
    Begin(reading_);
    stream_.Read(&incoming_, &read_);
  }

  // Waits until `incoming_` holds the caller's `message`.
  absl::Status AwaitMessage(absl::string_view message) {
    LOCALMASS_RETURN_IF_ERROR(
        AwaitCaller([this] { return !reading_ && !writing_; },
                    [this] { return Interruption(); },
                    absl::StrCat("the caller's ", message, " did not come")));
    if (received_) return absl::OkStatus();
    hung_up_ = true;
    return absl::InvalidArgumentError(
        absl::StrCat("the caller closed the stream before its ", message));
  }

  absl::Status AwaitCaller(absl::FunctionRef<bool()> done,
                           absl::FunctionRef<absl::Status()> interrupt,
                           absl::string_view complaint) {
    const absl::Duration limit = limits().max_reply_time;
    const absl::Duration end = Age() + limit;
    std::unique_lock lock(mutex_);
    while (!changed_.wait_for(
        lock,
        absl::ToChronoNanoseconds(std::min(kStreamPollPeriod, end - Age())),
        done)) {
      LOCALMASS_RETURN_IF_ERROR(interrupt());
      if (Age() >= end) return OutOfTime(complaint, limit, "max-reply-time");
    }
    return absl::OkStatus();
  }

  void Finish(absl::StatusOr<std::string> response) {
    // A status cannot pass a query that the caller does not read.
    if (IsUnderWay(writing_)) {
      Conclude(response);
      return context_.TryCancel();
    }
    const bool answered = response.ok();
    StartFinishing(std::move(response));
    const absl::Status taken = AwaitCaller(
        [this] { return !writing_; }, [this] { return CheckWanted(); },
        "the caller did not read the answer");
    if (taken.ok()) return;
    if (answered) {
      record_.code = taken.code();
      record_.refusal = RefusalReason(taken);
    }
    context_.TryCancel();
  }

  void StartFinishing(absl::StatusOr<std::string> response) {
    const grpc::Status status = Conclude(response);
    Begin(finishing_);
    Begin(writing_);
    if (!status.ok()) return stream_.Finish(status, &written_);
    stream_.WriteAndFinish(ToBuffer(*std::move(response)), {}, status,
                           &written_);
  }

  void OnRead(bool ok) {
    std::unique_lock lock(mutex_);
    received_ = ok;
    Leave(std::move(lock), reading_);
  }

  void OnClosed() {
    const bool cancelled = NoteClosed();
    std::unique_lock lock(mutex_);
    cut_ = cancelled;
    Leave(std::move(lock), open_);
  }

  void Begin(bool& activity) {
    const std::lock_guard lock(mutex_);
    activity = true;
  }

  bool IsUnderWay(const bool& activity) {
    const std::lock_guard lock(mutex_);
    return activity;
  }

  // Ends one activity, and the call with the last of them.
  void Leave(std::unique_lock<std::mutex> lock, bool& activity) {
    activity = false;
    if (serving_ || open_ || reading_ || writing_) {
      // A query that has merely been sent is no reason to wake.
      if (!writing_ && (!reading_ || finishing_)) changed_.notify_one();
      return;
    }
    lock.unlock();
    // A read fails alike whether the caller closed its side or vanished.
    if (hung_up_ && cut_) record_.code = absl::StatusCode::kCancelled;
    End();
  }

  grpc::ServerCompletionQueue& queue_;
  grpc::ServerAsyncReaderWriter<grpc::ByteBuffer, grpc::ByteBuffer> stream_{
      &context_};
  grpc::ByteBuffer incoming_;
  CallEvent arrived_ = [this](bool ok) { OnArrived(ok); };
  CallEvent read_ = [this](bool ok) { OnRead(ok); };
  CallEvent written_ = [this](bool) {
    Leave(std::unique_lock(mutex_), writing_);
  };
  CallEvent closed_ = [this](bool) { OnClosed(); };

  std::mutex mutex_;
  std::condition_variable changed_;
  // The activities that keep the call alive.
  bool serving_ = true;
  bool open_ = true;
  bool reading_ = false;
  bool writing_ = false;
  bool finishing_ = false;  // The last write has begun.
  bool received_ = false;   // The last read brought a message.
  bool cut_ = false;        // The call was cancelled.

  // These belong to the call's thread.
  std::optional<Clock::time_point> computing_since_;  // Set with a permit.
  absl::Status failure_;  // Of an exchange. It ends even a batch.
  bool hung_up_ = false;
};

}  // namespace

void AcceptModelStreams(CallEnvironment& environment,
                        grpc::ServerCompletionQueue& queue) {
  ModelStream::Await(environment, queue);
}

}  // namespace localmass::server
