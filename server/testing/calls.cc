#include "server/testing/calls.h"

#include <cmath>
#include <future>

#include "absl/strings/match.h"
#include "absl/time/clock.h"
#include "core/exec/status_macros.h"
#include "grpc/health/v1/health.pb.h"
#include "grpcpp/create_channel.h"
#include "grpcpp/generic/generic_stub.h"
#include "grpcpp/security/credentials.h"
#include "server/testing/requests.h"

namespace localmass::server {

Channel Connect(const std::string& address, const Connection& connection) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetMaxReceiveMessageSize(-1);
  if (connection.gzip) arguments.SetCompressionAlgorithm(GRPC_COMPRESS_GZIP);
  return grpc::CreateCustomChannel(
      (absl::StartsWith(address, "[") ? "ipv6:" : "ipv4:") + address,
      connection.authority.empty()
          ? grpc::InsecureChannelCredentials()
          : grpc::SslCredentials(
                {connection.authority, connection.key, connection.certificate}),
      arguments);
}

struct PendingCall::State {
  grpc::ClientContext context;
  grpc::ByteBuffer request;
  grpc::ByteBuffer response;
  std::promise<grpc::Status> promise;
  std::shared_future<grpc::Status> status = promise.get_future();
};

// The callback interface sends the request with no thread of ours polling.
PendingCall::PendingCall(const Channel& channel, const std::string& method,
                         const std::string& request, absl::Duration timeout)
    : state_(std::make_unique<State>()) {
  state_->context.set_deadline(absl::ToChronoTime(absl::Now() + timeout));
  const grpc::Slice slice(request);
  state_->request = grpc::ByteBuffer(&slice, 1);
  auto promise =
      std::make_shared<std::promise<grpc::Status>>(std::move(state_->promise));
  grpc::GenericStub(channel).UnaryCall(
      &state_->context, method, {}, &state_->request, &state_->response,
      [promise](const grpc::Status& status) { promise->set_value(status); });
}

PendingCall::~PendingCall() {
  Cancel();
  state_->status.wait();
}

void PendingCall::Cancel() { state_->context.TryCancel(); }

absl::StatusOr<std::string> PendingCall::Wait() {
  const grpc::Status& status = state_->status.get();
  if (!status.ok()) {
    return absl::Status(static_cast<absl::StatusCode>(status.error_code()),
                        status.error_message());
  }
  grpc::Slice slice;
  if (!state_->response.DumpToSingleSlice(&slice).ok()) {
    return absl::DataLossError("no response");
  }
  return std::string(slice.begin(), slice.end());
}

absl::Status AskSmallQuestion(const Channel& channel) {
  LOCALMASS_ASSIGN_OR_RETURN(
      const std::string bytes,
      Send(channel, kBallMass, SmallRequest().SerializeAsString()));
  v1::ComputeBallMassResponse response;
  const bool right =
      response.ParseFromString(bytes) && response.masses_size() == 1 &&
      std::abs(response.masses(0).mass() - kSmallRequestMass) < 1e-14;
  return right ? absl::OkStatus() : absl::DataLossError(response.DebugString());
}

std::string Health(const Channel& channel, const std::string& service) {
  grpc::health::v1::HealthCheckRequest request;
  request.set_service(service);
  const absl::StatusOr<std::string> bytes = Send(
      channel, "/grpc.health.v1.Health/Check", request.SerializeAsString());
  if (!bytes.ok()) return absl::StatusCodeToString(bytes.status().code());
  grpc::health::v1::HealthCheckResponse response;
  if (!response.ParseFromString(*bytes)) return "DATA_LOSS";
  return grpc::health::v1::HealthCheckResponse::ServingStatus_Name(
      response.status());
}

bool Eventually(absl::FunctionRef<bool()> condition) {
  const absl::Time deadline = absl::Now() + kPatience;
  while (!condition()) {
    if (absl::Now() > deadline) return false;
    absl::SleepFor(absl::Microseconds(500));
  }
  return true;
}

}  // namespace localmass::server
