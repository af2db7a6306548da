#include "server/runtime/served_call.h"

#include <exception>
#include <new>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "core/exec/field_error.h"
#include "core/exec/status_macros.h"

namespace localmass::server {
namespace {

// Clients drop a status whose headers pass 8 KiB, and escaping can triple it.
constexpr size_t kLongestErrorMessage = 2000;

absl::Status Stopping() {
  return Refusal(
      absl::UnavailableError("the server is shutting down; try another"),
      "shutdown");
}

}  // namespace

const google::protobuf::MethodDescriptor* MethodNamed(const std::string& name) {
  return google::protobuf::DescriptorPool::generated_pool()
      ->FindServiceByName(v1::LocalMassService::service_full_name())
      ->FindMethodByName(name);
}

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

absl::StatusOr<std::string> AnswerOrCatch(
    absl::FunctionRef<absl::StatusOr<std::string>()> answer) {
  try {
    return answer();
  } catch (const std::bad_alloc&) {
    return Refusal(absl::UnavailableError("the server ran out of memory"),
                   "out-of-memory");
  } catch (const std::exception& error) {
    return absl::InternalError(
        absl::StrCat("a fault in the server: ", error.what()));
  }
}

absl::Status OutOfTime(absl::string_view what, absl::Duration limit,
                       absl::string_view name) {
  return Refusal(absl::DeadlineExceededError(absl::StrCat(
                     what, "; the server's limit is ",
                     absl::FormatDuration(limit), " (", name, ")")),
                 name);
}

ServedCall::ServedCall(CallEnvironment& environment)
    : environment_(environment), memory_(environment.memory) {
  environment.alive.Increment();
}

absl::Status ServedCall::Arrive(
    const google::protobuf::MethodDescriptor& method) {
  environment_.in_flight.Increment();
  arrival_ = Clock::now();
  // gRPC gives the latest time point to a call without a deadline.
  timeout_ = absl::FromChrono(context_.deadline()) - absl::Now();
  record_.method = method.name();
  return environment_.phase == CallEnvironment::Phase::kServing
             ? absl::OkStatus()
             : Stopping();
}

absl::Status ServedCall::MakeRoomFor(const grpc::ByteBuffer& request) {
  const auto bytes = static_cast<double>(request.Length());
  LOCALMASS_RETURN_IF_ERROR(CheckRequestSize(bytes, limits()));
  return memory_.Resize(2 * bytes);
}

absl::Status ServedCall::CheckWanted() const {
  if (cancelled_) return absl::CancelledError("the call was cancelled");
  return environment_.phase == CallEnvironment::Phase::kStopping
             ? Stopping()
             : absl::OkStatus();
}

absl::Status ServedCall::CheckCallTime(absl::Duration spent) const {
  if (spent <= limits().max_call_time) return absl::OkStatus();
  return OutOfTime("the call ran out of time", limits().max_call_time,
                   "max-call-time");
}

grpc::Status ServedCall::Conclude(const absl::StatusOr<std::string>& response) {
  const absl::Status& status = response.status();
  record_.code = status.code();
  record_.refusal = RefusalReason(status);
  record_.response_bytes = status.ok() ? std::ssize(*response) : 0;
  record_.memory_bytes = memory_.peak_bytes();
  memory_.ShrinkTo(record_.response_bytes);
  if (status.ok()) return grpc::Status::OK;
  for (const char* key : core::kErrorDetailKeys) {
    const std::string detail = core::DetailOf(status, key);
    if (!detail.empty() && detail.size() <= kLongestErrorMessage)
      context_.AddTrailingMetadata(key, detail);
  }
  return {static_cast<grpc::StatusCode>(status.code()),
          std::string(status.message().substr(0, kLongestErrorMessage))};
}

bool ServedCall::NoteClosed() {
  if (!context_.IsCancelled()) return false;
  // A client whose deadline passes cancels the call. Its timer started before
  // ours, and ours was rounded up.
  cancellation_ = Age() >= 0.9 * timeout_ ? absl::StatusCode::kDeadlineExceeded
                                          : absl::StatusCode::kCancelled;
  cancelled_ = true;
  return true;
}

void ServedCall::End() {
  if (record_.code == absl::StatusCode::kCancelled)
    record_.code = cancellation_;
  memory_.ShrinkTo(0);
  const auto& on_call_end = environment_.options.on_call_end;
  if (on_call_end) on_call_end(record_);
  environment_.in_flight.Decrement();
  Destroy();
}

void ServedCall::Destroy() {
  Tally& alive = environment_.alive;
  delete this;
  alive.Decrement();
}

}  // namespace localmass::server
