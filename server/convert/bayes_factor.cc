#include "server/convert/bayes_factor.h"

#include <optional>
#include <string>

#include "core/exec/status_macros.h"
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
  LOCALMASS_ASSIGN_OR_RETURN(
      const core::Measure posterior,
      ToCore(request.posterior(), FieldPath("posterior"), context));
  return core::ComputeBayesFactors(
      prior, posterior,
      {.center = ToCore(request.center()),
       .radius = ToCore(request.radius()),
       .prior_variables = VariablesOf(request.prior()),
       .posterior_variables = VariablesInFormulas(request.posterior())},
      context);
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
