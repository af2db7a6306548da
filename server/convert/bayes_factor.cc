#include "server/convert/bayes_factor.h"

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/exec/field_error.h"
#include "core/exec/status_macros.h"
#include "server/convert/bayes_factor_prior.h"
#include "server/convert/measure.h"
#include "server/convert/request.h"
#include "server/convert/response.h"
#include "server/convert/variables.h"
#include "server/field_path.h"

namespace localmass::server {
namespace {

v1::Evidence EvidenceOnWire(core::Evidence evidence) {
  switch (evidence) {
    case core::Evidence::kUndetermined:
      return v1::EVIDENCE_UNDETERMINED;
    case core::Evidence::kWeak:
      return v1::EVIDENCE_WEAK;
    case core::Evidence::kModerateForNull:
      return v1::EVIDENCE_MODERATE_FOR_NULL;
    case core::Evidence::kStrongForNull:
      return v1::EVIDENCE_STRONG_FOR_NULL;
    case core::Evidence::kVeryStrongForNull:
      return v1::EVIDENCE_VERY_STRONG_FOR_NULL;
    case core::Evidence::kExtremeForNull:
      return v1::EVIDENCE_EXTREME_FOR_NULL;
    case core::Evidence::kModerateAgainstNull:
      return v1::EVIDENCE_MODERATE_AGAINST_NULL;
    case core::Evidence::kStrongAgainstNull:
      return v1::EVIDENCE_STRONG_AGAINST_NULL;
    case core::Evidence::kVeryStrongAgainstNull:
      return v1::EVIDENCE_VERY_STRONG_AGAINST_NULL;
    case core::Evidence::kExtremeAgainstNull:
      return v1::EVIDENCE_EXTREME_AGAINST_NULL;
  }
  return v1::EVIDENCE_UNSPECIFIED;
}

// The marginal of a Posterior would be draws, so its coordinates go in the
// options instead, and the whole model is kept.
absl::StatusOr<core::Measure> PosteriorToTest(
    const v1::Measure& measure, const RequestContext& context,
    core::BayesFactorOptions& options) {
  const FieldPath path("posterior");
  const v1::Marginal& marginal = measure.marginal();
  const int count = marginal.coordinates_size();
  if (!marginal.measure().has_posterior() || count == 0 ||
      (measure.dimension() != 0 && measure.dimension() != count)) {
    return ToCore(measure, path, context);
  }
  LOCALMASS_RETURN_IF_ERROR(CheckVariables(measure, count, path));
  options.coordinates.assign(marginal.coordinates().begin(),
                             marginal.coordinates().end());
  const FieldPath inner = path.Field("marginal");
  return ToCore(marginal.measure(), inner.Field("measure"), context);
}

// The measure that a marginal, a derived quantity or the like is taken from.
const v1::Measure* SourceOfTested(const v1::Measure& law) {
  if (law.has_marginal()) return SourceOfTested(law.marginal().measure());
  if (law.has_derived()) return SourceOfTested(law.derived().measure());
  if (law.has_contrast()) return SourceOfTested(law.contrast().measure());
  return law.has_pooled() ? SourceOfTested(law.pooled()) : &law;
}

// On the eight schools, ADVI's draws give over 69 where the factor is 0.63.
// Readers set these kinds only for an approximation's output.
void WarnOfApproximateDraws(const v1::Measure& posterior,
                            core::BayesFactors& answer) {
  const v1::Draws::Kind kind = SourceOfTested(posterior)->draws().kind();
  if (kind != v1::Draws::KIND_INDEPENDENT && kind != v1::Draws::KIND_RESAMPLED)
    return;
  answer.warnings.push_back(
      {"APPROXIMATE_DRAWS",
       ("The posterior's draws are marked as independent or resampled, as "
        "those of ADVI, Laplace and Pathfinder are. An approximation's factors "
        "can be wrong by orders of magnitude, and the intervals do not show "
        "it. Use MCMC draws or the model.")});
}

// A saved model's prior may be a default that its user never chose.
void NameOwnPrior(const v1::ComputeBayesFactorsRequest& request,
                  int64_t dimension, const std::vector<int64_t>& selected,
                  core::BayesFactors& answer) {
  const v1::Measure& source = *SourceOfTested(request.posterior());
  if (!source.has_posterior()) return;
  std::vector<NamedCoordinate> tested;
  if (!request.has_prior()) {
    for (const core::BayesFactor& row : answer.factors) {
      const std::string& name = row.label.empty() ? row.name : row.label;
      tested.push_back(
          {name.empty() ? absl::StrCat("[", row.coordinate, "]") : name,
           selected.empty() ? row.coordinate : selected[row.coordinate]});
    }
  } else if (!request.prior().has_derived()) {
    return;
  }
  absl::StrAppend(
      &answer.method, "\nThe model's own prior is ",
      PriorInWords(source.posterior(), dimension, tested),
      ". Each factor depends on the prior's width: a wider one favours the "
      "null. If this prior is only a default, choose one and fit again.");
}

}  // namespace

absl::StatusOr<core::BayesFactors> BayesFactorsOf(
    const v1::ComputeBayesFactorsRequest& request,
    const RequestContext& context) {
  std::optional<core::Measure> prior;
  if (request.has_prior()) {
    // Intervals take the two sides' sampling errors to be independent.
    RequestContext own = context;
    own.seed = ~context.seed;
    LOCALMASS_ASSIGN_OR_RETURN(
        prior, ToCore(request.prior(), FieldPath("prior"), own));
  }
  core::BayesFactorOptions options{
      .center = ToCore(request.center()),
      .radius = ToCore(request.radius()),
      .prior_variables = VariablesOf(request.prior()),
      .posterior_variables = VariablesInFormulas(request.posterior())};
  LOCALMASS_ASSIGN_OR_RETURN(
      const core::Measure posterior,
      PosteriorToTest(request.posterior(), context, options));
  auto factors = core::ComputeBayesFactors(prior, posterior, options, context);
  if (absl::StartsWith(core::FieldOf(factors.status()), "coordinates"))
    return core::Within("posterior.marginal", factors.status());
  if (!factors.ok()) return factors;
  WarnOfApproximateDraws(request.posterior(), *factors);
  NameOwnPrior(request, posterior.dimension(), options.coordinates, *factors);
  return factors;
}

void ToProto(const core::BayesFactors& from,
             v1::ComputeBayesFactorsResponse& to) {
  for (const core::BayesFactor& factor : from.factors) {
    v1::BayesFactor& row = *to.add_factors();
    row.set_coordinate(factor.coordinate);
    row.set_name(factor.name);
    row.set_label(factor.label);
    row.set_center(factor.center);
    row.set_radius(factor.radius);
    if (factor.log_bayes_factor)
      row.set_log_bayes_factor(*factor.log_bayes_factor);
    row.set_log_lower(factor.log_lower);
    row.set_log_upper(factor.log_upper);
    row.set_evidence(EvidenceOnWire(factor.evidence));
    row.set_assumes_one_mode(factor.assumes_one_mode);
    row.set_reason(factor.reason);
  }
  for (const std::string& name : from.prior_only) to.add_prior_only(name);
  for (const std::string& name : from.posterior_only)
    to.add_posterior_only(name);
  to.set_method(from.method);
  ToProto(from.warnings, *to.mutable_warnings());
}

}  // namespace localmass::server
