#include "localmass/client.h"

#include <google/protobuf/empty.pb.h>
#include <google/protobuf/wrappers.pb.h>
#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>
#include <grpcpp/generic/generic_stub.h>

#include <limits>
#include <type_traits>
#include <utility>

#include "client/cpp/batch.h"
#include "client/cpp/call_context.h"
#include "client/cpp/channel.h"
#include "client/cpp/connection_failure.h"
#include "client/cpp/model_call.h"
#include "client/cpp/model_replies.h"
#include "client/cpp/model_request.h"
#include "client/cpp/request_limits.h"
#include "client/cpp/sender.h"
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

template <typename Stub, typename Request, typename Response>
using Method = grpc::Status (Stub::*)(grpc::ClientContext*, const Request&,
                                      Response*);

template <typename Stub, typename Request, typename Response>
absl::StatusOr<Response> CallUnary(Stub& stub,
                                   Method<Stub, Request, Response> method,
                                   const Request& request,
                                   const CallOptions& options) {
  internal::CallContext context(options.timeout, options.stop);
  Response response;
  const grpc::Status status = (stub.*method)(context.get(), request, &response);
  if (!status.ok()) return context.StatusOf(status);
  return response;
}

// Of a Call or a Result, each of which has one field for each type.
template <typename Part, typename Whole>
const google::protobuf::FieldDescriptor* FieldFor() {
  const google::protobuf::Descriptor& type = *Whole::descriptor();
  int index = 0;
  while (type.field(index)->message_type() != Part::descriptor()) ++index;
  return type.field(index);
}

template <typename Part, typename Whole>
bool HoldsType(const Whole& whole) {
  return Whole::GetReflection()->HasField(whole, FieldFor<Part, Whole>());
}

template <typename Part, typename Whole>
Part& FieldOfType(Whole& whole) {
  return static_cast<Part&>(
      *Whole::GetReflection()->MutableMessage(&whole, FieldFor<Part, Whole>()));
}

}  // namespace

class Client::Connection {
 public:
  Connection(const std::shared_ptr<grpc::Channel>& channel,
             size_t max_request_bytes, bool has_replicas,
             std::optional<TlsOptions> tls = std::nullopt)
      : channel(channel),
        service(std::make_unique<Service>(channel)),
        health(std::make_unique<Health>(channel)),
        max_request_bytes(max_request_bytes),
        has_replicas(has_replicas),
        tls(std::move(tls)) {}

  // Nothing is known of the TLS of a channel that is used as it is.
  absl::Status Explain(const absl::Status& failure) const {
    return has_replicas ? internal::ExplainFailedHandshake(failure, tls)
                        : failure;
  }

  // Takes the stream in place of `method` if the request holds a log density.
  template <typename Request, typename Response>
  absl::StatusOr<Response> Call(Method<Service, Request, Response> method,
                                const Request& request,
                                const CallOptions& options) const {
    const auto size = internal::CheckedSize(request, max_request_bytes);
    if (!size.ok()) return size.status();
    const auto models = internal::RequestModels::Find(request, options.models);
    if (!models.ok()) return models.status();
    if (models->empty()) {
      auto response = CallUnary(*service, method, request, options);
      if (!response.ok()) return Explain(response.status());
      return response;
    }

    v1::RunWithModelRequest opening;
    if constexpr (std::is_same_v<Request, v1::RunBatchRequest>) {
      *opening.mutable_batch() = request;
    } else {
      FieldOfType<Request>(*opening.mutable_call()) = request;
    }
    auto last = internal::CallWithModels(channel, has_replicas, opening,
                                         *models, options);
    if (!last.ok()) return Explain(last.status());
    if constexpr (std::is_same_v<Request, v1::RunBatchRequest>) {
      if (last->has_batch()) return std::move(*last->mutable_batch());
    } else {
      if (HoldsType<Response>(last->result()))
        return std::move(FieldOfType<Response>(*last->mutable_result()));
    }
    return absl::InternalError("the server answered another kind of call");
  }

  const std::shared_ptr<grpc::Channel> channel;
  const std::unique_ptr<Service> service;
  const std::unique_ptr<Health> health;
  const size_t max_request_bytes;
  const bool has_replicas;  // False for a channel that is used as it is.
  const std::optional<TlsOptions> tls;
};

absl::StatusOr<v1::AuditCoordinatesResponse> parts::Sender::Send(
    const Client& client, const v1::AuditCoordinatesRequest& request,
    const CallOptions& options) {
  return client.connection_->Call(&Service::AuditCoordinates, request, options);
}

absl::StatusOr<v1::ComputeBallMassResponse> parts::Sender::Send(
    const Client& client, const v1::ComputeBallMassRequest& request,
    const CallOptions& options) {
  return client.connection_->Call(&Service::ComputeBallMass, request, options);
}

absl::StatusOr<v1::ComputeCoordinateMassesResponse> parts::Sender::Send(
    const Client& client, const v1::ComputeCoordinateMassesRequest& request,
    const CallOptions& options) {
  return client.connection_->Call(&Service::ComputeCoordinateMasses, request,
                                  options);
}

int64_t parts::Sender::MaxRequestBytes(const Client& client,
                                       const PartsOptions& options) {
  if (options.max_request_bytes > 0) return options.max_request_bytes;
  // A channel that is used as it is has no limit of its own, but its service
  // has.
  return client.connection_->has_replicas
             ? static_cast<int64_t>(client.connection_->max_request_bytes)
             : ClientOptions().max_request_bytes;
}

absl::StatusOr<Client> Client::Connect(const std::string& target,
                                       const ClientOptions& options) {
  const auto channel = internal::MakeChannel(target, options);
  if (!channel.ok()) return channel.status();
  return Client(std::make_shared<const Connection>(
      *channel, options.max_request_bytes, /*has_replicas=*/true, options.tls));
}

Client::Client(const std::shared_ptr<grpc::Channel>& channel)
    : Client(std::make_shared<const Connection>(
          channel, std::numeric_limits<int>::max(), /*has_replicas=*/false)) {}

Client::Client(std::shared_ptr<const Connection> connection)
    : connection_(std::move(connection)) {}

absl::StatusOr<v1::ComputeBallMassResponse> Client::ComputeBallMass(
    const v1::ComputeBallMassRequest& request,
    const CallOptions& options) const {
  const v1::Measure& measure = request.measure();
  const bool is_plain_pool = measure.has_pooled() && measure.dimension() == 0;
  const auto source =
      is_plain_pool ? parts::SourceOf(measure.pooled()) : nullptr;
  if (source == nullptr || !parts::NeedsParts(*this, *source, request, {}))
    return parts::Sender::Send(*this, request, options);
  return parts::PooledMassInParts(*this, *source, request, {options});
}

absl::StatusOr<v1::ComputeCoordinateMassesResponse>
Client::ComputeCoordinateMasses(
    const v1::ComputeCoordinateMassesRequest& request,
    const CallOptions& options) const {
  const auto source = parts::SourceOf(request.measure());
  if (source == nullptr || !parts::NeedsParts(*this, *source, request, {}))
    return parts::Sender::Send(*this, request, options);
  return parts::JoinedCoordinateMasses(*this, *source, request, {options});
}

absl::StatusOr<v1::EstimateMassIndexResponse> Client::EstimateMassIndex(
    const v1::EstimateMassIndexRequest& request,
    const CallOptions& options) const {
  return connection_->Call(&Service::EstimateMassIndex, request, options);
}

absl::StatusOr<v1::ComputeReKlBoundsResponse> Client::ComputeReKlBounds(
    const v1::ComputeReKlBoundsRequest& request,
    const CallOptions& options) const {
  return connection_->Call(&Service::ComputeReKlBounds, request, options);
}

absl::StatusOr<v1::AuditCoordinatesResponse> Client::AuditCoordinates(
    const v1::AuditCoordinatesRequest& request,
    const CallOptions& options) const {
  const auto target = parts::SourceOf(request.target());
  const auto approximation = parts::SourceOf(request.approximation());
  if (target == nullptr || approximation == nullptr ||
      !parts::NeedsParts(*this, *target, *approximation, request, {})) {
    return parts::Sender::Send(*this, request, options);
  }
  return parts::AuditInParts(*this, *target, *approximation, request,
                             {options});
}

absl::StatusOr<v1::ComputeBayesFactorsResponse> Client::ComputeBayesFactors(
    const v1::ComputeBayesFactorsRequest& request,
    const CallOptions& options) const {
  return connection_->Call(&Service::ComputeBayesFactors, request, options);
}

absl::StatusOr<v1::AnalyzeModelResponse> Client::AnalyzeModel(
    const v1::AnalyzeModelRequest& request, const CallOptions& options) const {
  return connection_->Call(&Service::AnalyzeModel, request, options);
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
    v1::Measure model, const CallOptions& options) const {
  if (!model.has_posterior() && !model.has_log_density()) {
    return absl::InvalidArgumentError(
        "the model must be a posterior, which is a prior and its factors, or a "
        "log density");
  }
  return AnalyzeModel(internal::ModelRequest(std::move(model)), options);
}

absl::StatusOr<v1::EstimateMassIndexResponse> Client::LearningCoefficient(
    v1::Loss loss, const Numbers& center, const CallOptions& options) const {
  v1::EstimateMassIndexRequest request;
  *request.mutable_loss() = std::move(loss);
  request.mutable_center()->Add(center.begin(), center.end());
  return EstimateMassIndex(request, options);
}

absl::StatusOr<v1::RunBatchResponse> Client::RunBatch(
    const v1::RunBatchRequest& request, const CallOptions& options) const {
  // Parts run side by side, and a model must stay on the calling thread.
  const bool divides = connection_->has_replicas && options.models.empty();
  return internal::RunInParts(
      request, divides ? kMaxBatchParts : 1, connection_->max_request_bytes,
      options.stop,
      [&](const v1::RunBatchRequest& part, const std::stop_token& stop) {
        // A function may keep state, so it is never copied.
        if (!divides)
          return connection_->Call(&Service::RunBatch, part, options);
        return connection_->Call(&Service::RunBatch, part,
                                 {.timeout = options.timeout, .stop = stop});
      });
}

absl::Status Client::CheckHealth(const CallOptions& options) const {
  const auto response = CallUnary(*connection_->health, &Health::Check,
                                  Health::Request(), options);
  if (!response.ok()) return connection_->Explain(response.status());
  if (response->value() == Health::kServing) {
    return absl::OkStatus();
  }
  return absl::UnavailableError("the server is not serving");
}

}  // namespace localmass
