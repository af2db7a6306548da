#include "localmass/client.h"

#include <google/protobuf/empty.pb.h>
#include <google/protobuf/wrappers.pb.h>
#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>
#include <grpcpp/generic/generic_stub.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "absl/time/clock.h"
#include "client/cpp/batch.h"
#include "client/cpp/channel.h"
#include "client/cpp/model_request.h"
#include "client/cpp/request_limits.h"
#include "core/exec/field_error.h"
#include "localmass/v1/service.grpc.pb.h"

namespace localmass {
namespace internal {

// The standard health check, through messages that are the same on the wire. A
// program may link only one copy of a schema, and many have that one already.
class Health {
 public:
  using Request = google::protobuf::Empty;
  using Response = google::protobuf::Int32Value;
  static constexpr int kServing = 1;

  explicit Health(std::shared_ptr<grpc::Channel> channel)
      : stub_(std::move(channel)) {}

  grpc::Status Check(grpc::ClientContext* context, const Request& request,
                     Response* response) {
    grpc::CompletionQueue queue;
    const auto call = stub_.PrepareUnaryCall(
        context, "/grpc.health.v1.Health/Check", request, &queue);
    grpc::Status status;
    call->StartCall();
    call->Finish(response, &status, /*tag=*/this);
    void* tag = nullptr;
    bool ok = false;
    queue.Next(&tag, &ok);
    return status;
  }

 private:
  grpc::TemplatedGenericStub<Request, Response> stub_;
};

}  // namespace internal

namespace {

using internal::Health;
using Service = v1::LocalMassService::Stub;

// gRPC does not tell how many replicas there are. Twelve parts fall evenly on
// one, two, three, four or six.
constexpr int kMaxBatchParts = 12;

}  // namespace

class Client::Connection {
 public:
  Connection(const std::shared_ptr<grpc::Channel>& channel,
             size_t max_request_bytes, int max_batch_parts)
      : service(std::make_unique<Service>(channel)),
        health(std::make_unique<Health>(channel)),
        max_request_bytes(max_request_bytes),
        max_batch_parts(max_batch_parts) {}

  template <typename Stub, typename Request, typename Response>
  absl::StatusOr<Response> Call(
      Stub& stub,
      grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                   Response*),
      const Request& request, const CallOptions& options) const {
    const auto size = internal::CheckedSize(request, max_request_bytes);
    if (!size.ok()) return size.status();

    grpc::ClientContext context;
    if (options.timeout != absl::InfiniteDuration()) {
      context.set_deadline(absl::ToChronoTime(
          absl::Now() + std::max(options.timeout, absl::ZeroDuration())));
    }
    const std::stop_callback cancel(options.stop, [&] { context.TryCancel(); });
    Response response;
    const grpc::Status status = (stub.*method)(&context, request, &response);
    if (status.ok()) return response;
    // Both libraries number their codes alike.
    absl::Status failure(static_cast<absl::StatusCode>(status.error_code()),
                         status.error_message());
    const auto& trailers = context.GetServerTrailingMetadata();
    for (const char* key : core::kErrorDetailKeys) {
      const auto detail = trailers.find(key);
      if (detail == trailers.end()) continue;
      failure.SetPayload(key,
                         absl::Cord(absl::string_view(detail->second.data(),
                                                      detail->second.size())));
    }
    return failure;
  }

  const std::unique_ptr<Service> service;
  const std::unique_ptr<Health> health;
  const size_t max_request_bytes;
  const int max_batch_parts;
};

absl::StatusOr<Client> Client::Connect(const std::string& target,
                                       const ClientOptions& options) {
  const auto channel = internal::MakeChannel(target, options);
  if (!channel.ok()) return channel.status();
  return Client(std::make_shared<const Connection>(
      *channel, options.max_request_bytes, kMaxBatchParts));
}

Client::Client(const std::shared_ptr<grpc::Channel>& channel)
    : Client(std::make_shared<const Connection>(
          channel, std::numeric_limits<int>::max(), /*max_batch_parts=*/1)) {}

Client::Client(std::shared_ptr<const Connection> connection)
    : connection_(std::move(connection)) {}

absl::StatusOr<v1::ComputeBallMassResponse> Client::ComputeBallMass(
    const v1::ComputeBallMassRequest& request,
    const CallOptions& options) const {
  return connection_->Call(*connection_->service, &Service::ComputeBallMass,
                           request, options);
}

absl::StatusOr<v1::EstimateMassIndexResponse> Client::EstimateMassIndex(
    const v1::EstimateMassIndexRequest& request,
    const CallOptions& options) const {
  return connection_->Call(*connection_->service, &Service::EstimateMassIndex,
                           request, options);
}

absl::StatusOr<v1::ComputeReKlBoundsResponse> Client::ComputeReKlBounds(
    const v1::ComputeReKlBoundsRequest& request,
    const CallOptions& options) const {
  return connection_->Call(*connection_->service, &Service::ComputeReKlBounds,
                           request, options);
}

absl::StatusOr<v1::AuditCoordinatesResponse> Client::AuditCoordinates(
    const v1::AuditCoordinatesRequest& request,
    const CallOptions& options) const {
  return connection_->Call(*connection_->service, &Service::AuditCoordinates,
                           request, options);
}

absl::StatusOr<v1::AnalyzeModelResponse> Client::AnalyzeModel(
    const v1::AnalyzeModelRequest& request, const CallOptions& options) const {
  return connection_->Call(*connection_->service, &Service::AnalyzeModel,
                           request, options);
}

absl::StatusOr<v1::ComputeBallMassResponse> Client::ComputeBallMass(
    v1::Measure measure, v1::Balls balls, const CallOptions& options) const {
  v1::ComputeBallMassRequest request;
  *request.mutable_measure() = std::move(measure);
  *request.mutable_balls() = std::move(balls);
  return ComputeBallMass(request, options);
}

absl::StatusOr<v1::EstimateMassIndexResponse> Client::EstimateMassIndex(
    v1::Measure measure, const Numbers& center,
    const CallOptions& options) const {
  v1::EstimateMassIndexRequest request;
  *request.mutable_measure() = std::move(measure);
  request.mutable_center()->Add(center.begin(), center.end());
  return EstimateMassIndex(request, options);
}

absl::StatusOr<v1::ComputeReKlBoundsResponse> Client::ComputeReKlBounds(
    v1::Measure target, v1::Measure approximation, v1::Balls balls,
    const CallOptions& options) const {
  v1::ComputeReKlBoundsRequest request;
  *request.mutable_target() = std::move(target);
  *request.mutable_approximation() = std::move(approximation);
  *request.mutable_balls() = std::move(balls);
  return ComputeReKlBounds(request, options);
}

absl::StatusOr<v1::AuditCoordinatesResponse> Client::AuditCoordinates(
    v1::Measure target, v1::Measure approximation,
    const CallOptions& options) const {
  v1::AuditCoordinatesRequest request;
  *request.mutable_target() = std::move(target);
  *request.mutable_approximation() = std::move(approximation);
  return AuditCoordinates(request, options);
}

absl::StatusOr<v1::AnalyzeModelResponse> Client::AnalyzeModel(
    v1::Measure posterior, const CallOptions& options) const {
  if (!posterior.has_posterior()) {
    return absl::InvalidArgumentError(
        "the model must be a posterior: a prior and its factors");
  }
  return AnalyzeModel(internal::ModelRequest(std::move(posterior)), options);
}

absl::StatusOr<v1::RunBatchResponse> Client::RunBatch(
    const v1::RunBatchRequest& request, const CallOptions& options) const {
  return internal::RunInParts(
      request, connection_->max_batch_parts, connection_->max_request_bytes,
      options.stop,
      [&](const v1::RunBatchRequest& part, const std::stop_token& stop) {
        return connection_->Call(*connection_->service, &Service::RunBatch,
                                 part,
                                 {.timeout = options.timeout, .stop = stop});
      });
}

absl::Status Client::CheckHealth(const CallOptions& options) const {
  const auto response = connection_->Call(*connection_->health, &Health::Check,
                                          Health::Request(), options);
  if (!response.ok()) return response.status();
  if (response->value() == Health::kServing) {
    return absl::OkStatus();
  }
  return absl::UnavailableError("the server is not serving");
}

}  // namespace localmass
