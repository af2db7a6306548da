#include "server/handlers/operations.h"

#include <array>
#include <type_traits>
#include <utility>

#include "core/exec/status_macros.h"
#include "google/protobuf/arena.h"
#include "localmass/v1/batch.pb.h"
#include "server/admission/wire_scan.h"
#include "server/convert/bayes_factor.h"
#include "server/convert/comparison.h"
#include "server/convert/loss.h"
#include "server/convert/measure.h"
#include "server/convert/model.h"
#include "server/convert/request.h"
#include "server/convert/response.h"

namespace localmass::server {
namespace {

using google::protobuf::Message;

// Intervals take the two sides' sampling errors to be independent.
absl::StatusOr<core::Measure> ToApproximation(const v1::Measure& measure,
                                              RequestContext context) {
  context.seed = ~context.seed;
  return ToCore(measure, FieldPath("approximation"), context);
}

absl::StatusOr<core::BallMasses> Compute(
    const v1::ComputeBallMassRequest& request, const RequestContext& context) {
  LOCALMASS_ASSIGN_OR_RETURN(
      const core::Measure measure,
      ToCore(request.measure(), FieldPath("measure"), context));
  return core::ComputeBallMass(measure, ToCore(request.balls()), context);
}

absl::StatusOr<core::CoordinateMasses> Compute(
    const v1::ComputeCoordinateMassesRequest& request,
    const RequestContext& context) {
  LOCALMASS_ASSIGN_OR_RETURN(
      const core::Measure measure,
      ToCore(request.measure(), FieldPath("measure"), context));
  return core::ComputeCoordinateMasses(measure, BallsOf(request), context);
}

absl::StatusOr<core::MassIndex> Compute(
    const v1::EstimateMassIndexRequest& request,
    const RequestContext& context) {
  if (request.has_curve()) {
    if (!request.center().empty()) {
      return absl::InvalidArgumentError(
          "center is given with a curve; it applies only to a measure or a "
          "loss");
    }
    return core::EstimateMassIndex(ToCore(request.curve()), context);
  }
  if (request.has_loss()) {
    LOCALMASS_ASSIGN_OR_RETURN(const core::Loss loss,
                               ToCore(request.loss(), context.caller));
    return core::LearningCoefficient(loss, ToCore(request.center()), context);
  }
  if (!request.has_measure()) {
    return absl::InvalidArgumentError(
        "measure, curve and loss are all missing; the request needs one of "
        "them");
  }
  LOCALMASS_ASSIGN_OR_RETURN(
      const core::Measure measure,
      ToCore(request.measure(), FieldPath("measure"), context));
  return core::DeriveMassIndex(measure, ToCore(request.center()), context);
}

absl::StatusOr<core::ReKlBounds> Compute(
    const v1::ComputeReKlBoundsRequest& request,
    const RequestContext& context) {
  LOCALMASS_ASSIGN_OR_RETURN(
      const core::Measure target,
      ToCore(request.target(), FieldPath("target"), context));
  LOCALMASS_ASSIGN_OR_RETURN(const core::Measure approximation,
                             ToApproximation(request.approximation(), context));
  return CompareByName(request, target, approximation, context);
}

absl::StatusOr<core::Audit> Compute(const v1::AuditCoordinatesRequest& request,
                                    const RequestContext& context) {
  LOCALMASS_ASSIGN_OR_RETURN(
      const core::Measure target,
      ToCore(request.target(), FieldPath("target"), context));
  LOCALMASS_ASSIGN_OR_RETURN(const core::Measure approximation,
                             ToApproximation(request.approximation(), context));
  return core::AuditCoordinates(target, approximation, AuditOptionsOf(request),
                                context);
}

absl::StatusOr<core::BayesFactors> Compute(
    const v1::ComputeBayesFactorsRequest& request,
    const RequestContext& context) {
  return BayesFactorsOf(request, context);
}

absl::StatusOr<core::ModelAnalysis> Compute(
    const v1::AnalyzeModelRequest& request, const RequestContext& context) {
  return Analyze(request, context);
}

template <typename Request>
absl::StatusOr<Cost> Estimate(const Message& request, const Limits& limits) {
  return EstimateCost(static_cast<const Request&>(request), limits);
}

template <typename Request, typename Response>
absl::StatusOr<std::string> Answer(const Message& message,
                                   const RequestContext& server_context) {
  const auto& request = static_cast<const Request&>(message);
  LOCALMASS_ASSIGN_OR_RETURN(core::Context accurate,
                             WithAccuracy(server_context, request.accuracy()));
  const RequestContext context = {std::move(accurate), server_context.caller};
  LOCALMASS_ASSIGN_OR_RETURN(const auto answer, Compute(request, context));

  // Most responses fit here, and then building one allocates nothing.
  alignas(8) std::array<char, 4 * kKiB> block;
  google::protobuf::Arena arena(block.data(), block.size());
  Response& response = *Response::default_instance().New(&arena);
  ToProto(answer, response);
  if constexpr (std::is_same_v<Request, v1::EstimateMassIndexRequest>)
    response.set_loss_parameters(ParametersOf(request.loss()));
  std::string bytes = response.SerializeAsString();
  LOCALMASS_RETURN_IF_ERROR(CheckNoNan(*Response::descriptor(), bytes));
  return bytes;
}

template <typename Request, typename Response>
CallOperation MakeOperation(int result_field) {
  return {.prototype = &Request::default_instance(),
          .result_field = result_field,
          .estimate = Estimate<Request>,
          .answer = Answer<Request, Response>};
}

}  // namespace

const CallOperation* FindOperation(
    const google::protobuf::Descriptor& request_type) {
  static const std::array kOperations = {
      MakeOperation<v1::ComputeBallMassRequest, v1::ComputeBallMassResponse>(
          v1::Result::kComputeBallMassFieldNumber),
      MakeOperation<v1::ComputeCoordinateMassesRequest,
                    v1::ComputeCoordinateMassesResponse>(
          v1::Result::kComputeCoordinateMassesFieldNumber),
      MakeOperation<v1::EstimateMassIndexRequest,
                    v1::EstimateMassIndexResponse>(
          v1::Result::kEstimateMassIndexFieldNumber),
      MakeOperation<v1::ComputeReKlBoundsRequest,
                    v1::ComputeReKlBoundsResponse>(
          v1::Result::kComputeReKlBoundsFieldNumber),
      MakeOperation<v1::AuditCoordinatesRequest, v1::AuditCoordinatesResponse>(
          v1::Result::kAuditCoordinatesFieldNumber),
      MakeOperation<v1::ComputeBayesFactorsRequest,
                    v1::ComputeBayesFactorsResponse>(
          v1::Result::kComputeBayesFactorsFieldNumber),
      MakeOperation<v1::AnalyzeModelRequest, v1::AnalyzeModelResponse>(
          v1::Result::kAnalyzeModelFieldNumber),
  };
  for (const CallOperation& operation : kOperations) {
    if (operation.prototype->GetDescriptor() == &request_type) {
      return &operation;
    }
  }
  return nullptr;
}

}  // namespace localmass::server
