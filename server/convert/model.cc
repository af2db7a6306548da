#include "server/convert/model.h"

#include <string>
#include <utility>
#include <vector>

#include "core/exec/field_error.h"
#include "core/exec/status_macros.h"
#include "server/convert/factor.h"
#include "server/convert/measure.h"
#include "server/convert/response.h"

namespace localmass::server {
namespace {

using Doubles = google::protobuf::RepeatedField<double>;

void Assign(const core::Values& from, Doubles& to) {
  to.Add(from.begin(), from.end());
}

void Assign(const core::Matrix& from, v1::Matrix& to) {
  to.set_rows(from.rows);
  to.set_columns(from.columns);
  Assign(from.values, *to.mutable_values());
}

void Assign(const core::Losses& from, v1::Losses& to) {
  ToProto(from.training, *to.mutable_training());
  ToProto(from.cross_validation, *to.mutable_cross_validation());
  ToProto(from.waic, *to.mutable_waic());
  if (from.generalization)
    ToProto(*from.generalization, *to.mutable_generalization());
}

void Assign(const core::PlugInLosses& from, v1::PlugInLosses& to) {
  ToProto(from.training, *to.mutable_training());
  if (from.generalization)
    ToProto(*from.generalization, *to.mutable_generalization());
  if (from.expected_generalization) {
    ToProto(*from.expected_generalization,
            *to.mutable_expected_generalization());
  }
}

void Assign(const core::Asymptotics& from, v1::AnalyzeModelResponse& to) {
  Assign(from.hessian, *to.mutable_hessian());
  Assign(from.score_covariance, *to.mutable_score_covariance());
  to.set_trace_ratio(from.trace_ratio);
  if (from.trace_ratio_standard_error) {
    to.set_trace_ratio_standard_error(*from.trace_ratio_standard_error);
  }
  Assign(from.losses, *to.mutable_asymptotic_losses());
  v1::FreeEnergyExpansion& expansion = *to.mutable_free_energy_expansion();
  expansion.set_fit(from.free_energy.fit);
  expansion.set_dimension(from.free_energy.dimension);
  expansion.set_curvature(from.free_energy.curvature);
  expansion.set_prior(from.free_energy.prior);
  expansion.set_total(from.free_energy.Total());
}

void Assign(const core::TemperedCriteria& from, v1::TemperedCriteria& to) {
  ToProto(from.wbic, *to.mutable_wbic());
  ToProto(from.effective_learning_coefficient,
          *to.mutable_effective_learning_coefficient());
  ToProto(from.singular_fluctuation, *to.mutable_singular_fluctuation());
}

void Assign(const core::MarginalSummary& from, v1::MarginalSummary& to) {
  ToProto(from.lower, *to.mutable_lower());
  ToProto(from.upper, *to.mutable_upper());
  ToProto(from.median, *to.mutable_median());
  ToProto(from.probability_positive, *to.mutable_probability_positive());
}

bool IsOfLogDensity(const v1::Measure& measure) {
  if (measure.has_marginal())
    return IsOfLogDensity(measure.marginal().measure());
  if (measure.has_contrast())
    return IsOfLogDensity(measure.contrast().measure());
  if (measure.has_derived()) return IsOfLogDensity(measure.derived().measure());
  return measure.has_log_density();
}

}  // namespace

absl::StatusOr<core::ModelAnalysis> Analyze(
    const v1::AnalyzeModelRequest& request, const RequestContext& context) {
  const FieldPath path("model");
  const bool is_whole_model = request.model().prior().has_log_density() &&
                              request.model().factors().empty();
  if (!is_whole_model && IsOfLogDensity(request.model().prior())) {
    return core::WithField(
        "model.prior",
        absl::UnimplementedError("model.prior is a log density, which can be "
                                 "analysed only whole and without factors"));
  }
  LOCALMASS_ASSIGN_OR_RETURN(
      const core::Measure prior,
      ToCore(request.model().prior(), path.Field("prior"), context));
  LOCALMASS_ASSIGN_OR_RETURN(std::vector<core::Factor> factors,
                             FactorsOf(request.model(), path));
  core::ModelOptions options{
      .laplace_only = request.laplace_only(),
      .parameters = {request.parameters().begin(), request.parameters().end()}};
  if (request.has_temper()) options.temper = request.temper();
  if (request.has_held_out()) {
    LOCALMASS_ASSIGN_OR_RETURN(
        options.held_out, ToCore(request.held_out(), FieldPath("held_out")));
  }
  absl::StatusOr<core::ModelAnalysis> analysis = core::AnalyzeModel(
      prior, std::move(factors), std::move(options), context);
  // The core names `prior` and `factors`, which the request has under `model`.
  const std::string field = core::FieldOf(analysis.status());
  const std::string outermost = field.substr(0, field.find_first_of(".["));
  if (outermost == "factors" || outermost == "prior")
    return core::Within("model", analysis.status());
  return analysis;
}

void ToProto(const core::ModelAnalysis& from, v1::AnalyzeModelResponse& to) {
  if (from.regular) to.set_regular(*from.regular);
  if (from.asymptotics) Assign(*from.asymptotics, to);
  if (const auto& it = from.maximum_likelihood) {
    Assign(it->point, *to.mutable_maximum_likelihood());
    if (it->losses)
      Assign(*it->losses, *to.mutable_maximum_likelihood_losses());
  }
  if (const auto& it = from.maximum_a_posteriori) {
    Assign(it->point, *to.mutable_maximum_a_posteriori());
    if (it->losses)
      Assign(*it->losses, *to.mutable_maximum_a_posteriori_losses());
  }
  if (const auto& it = from.posterior_mean) {
    Assign(it->point, *to.mutable_posterior_mean());
    if (it->losses) Assign(*it->losses, *to.mutable_posterior_mean_losses());
  }
  if (const auto& it = from.laplace) {
    Doubles& mean = *to.mutable_laplace()->mutable_mean();
    if (from.unconstrained_mode) {
      Assign(*from.unconstrained_mode, mean);
    } else {
      mean = to.maximum_a_posteriori();
    }
    Assign(it->covariance, *to.mutable_laplace()->mutable_covariance());
    to.set_laplace_free_energy(it->free_energy);
    if (it->hellinger_squared) {
      ToProto(*it->hellinger_squared, *to.mutable_laplace_hellinger_squared());
    }
  }
  Assign(from.posterior_mean_error, *to.mutable_posterior_mean_error());
  Assign(from.posterior_standard_deviation,
         *to.mutable_posterior_standard_deviation());
  for (const core::MarginalSummary& marginal : from.marginals)
    Assign(marginal, *to.add_marginals());
  if (from.free_energy) ToProto(*from.free_energy, *to.mutable_free_energy());
  if (from.losses) Assign(*from.losses, *to.mutable_losses());
  if (from.tempered) Assign(*from.tempered, *to.mutable_tempered());
  to.set_laplace_is_unconstrained(from.unconstrained_mode.has_value());
  to.set_observations(from.observations);
  to.set_held_out_observations(from.held_out_observations);
  to.set_method(from.method);
  ToProto(from.warnings, *to.mutable_warnings());
}

}  // namespace localmass::server
