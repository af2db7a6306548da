#include "localmass/core/audit.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/audit/audit_methods.h"
#include "core/audit/matching.h"
#include "core/exec/input_checks.h"
#include "core/exec/status_macros.h"
#include "core/front/far_center.h"
#include "core/measure/structure.h"
#include "core/sampling/term.h"

namespace localmass::core {
namespace {

constexpr int kMostFindings = 1'000'000;

absl::Status CheckOptions(const AuditOptions& options,
                          const Matching& matching) {
  LOCALMASS_RETURN_IF_ERROR(CheckAlpha(options.alpha));
  if (!(options.tolerated_factor > 1 &&
        std::isfinite(options.tolerated_factor))) {
    return BadValue("tolerated_factor", options.tolerated_factor,
                    "be finite and above 1");
  }
  if (options.max_findings < 0 || options.max_findings > kMostFindings) {
    return absl::InvalidArgumentError(
        absl::StrCat("max_findings is ", options.max_findings,
                     "; it must lie between 0 and ", kMostFindings));
  }
  if (options.every_coordinate && matching.coordinates > kMostFindings) {
    return absl::InvalidArgumentError(
        absl::StrCat("every_coordinate would list ", matching.coordinates,
                     " findings, past the limit of ", kMostFindings));
  }
  if (options.radius.empty() && !options.center.empty()) {
    return absl::InvalidArgumentError(
        "center is given; it must be empty unless radius is given too");
  }
  LOCALMASS_RETURN_IF_ERROR(
      CheckPoint("center", options.center, matching.target_dimension));
  if (options.radius.size() > 1 &&
      std::ssize(options.radius) != matching.target_dimension) {
    return absl::InvalidArgumentError(
        absl::StrCat("radius has ", options.radius.size(),
                     " values; it must have none, one, or as many as the "
                     "target's dimension, which is ",
                     matching.target_dimension));
  }
  return CheckValues("radius", options.radius, Rule::kRadius);
}

Verdict OverallVerdict(const std::vector<VariableSummary>& variables) {
  const auto any = [&](int64_t VariableSummary::*count) {
    return std::ranges::any_of(
        variables, [](int64_t found) { return found > 0; }, count);
  };
  if (any(&VariableSummary::lost)) return Verdict::kLost;
  if (any(&VariableSummary::gained)) return Verdict::kGained;
  return any(&VariableSummary::inconclusive) ? Verdict::kInconclusive
                                             : Verdict::kKept;
}

void NameFindings(const Matching& matching, std::vector<Finding>& findings) {
  for (Finding& finding : findings) {
    const MatchedVariable& variable =
        std::ranges::upper_bound(matching.variables, finding.coordinate, {},
                                 &MatchedVariable::in_target)[-1];
    finding.name = variable.NameAt(finding.coordinate - variable.in_target);
  }
}

void WarnOfLeftovers(const Matching& matching, Work& work) {
  if (matching.target_only.empty() && matching.approximation_only.empty()) {
    return;
  }
  work.Warn("UNMATCHED_VARIABLES",
            absl::StrCat("Variables that the other measure lacks were not "
                         "compared: ",
                         matching.target_only.size(), " of the target's and ",
                         matching.approximation_only.size(),
                         " of the approximation's."));
}

}  // namespace

absl::StatusOr<Audit> AuditCoordinates(const Measure& target,
                                       const Measure& approximation,
                                       const AuditOptions& options,
                                       const Context& context) {
  LOCALMASS_RETURN_IF_ERROR(CheckContext(context));
  LOCALMASS_ASSIGN_OR_RETURN(Matching matching,
                             MatchCoordinates(target, approximation, options));
  LOCALMASS_RETURN_IF_ERROR(CheckOptions(options, matching));
  LOCALMASS_ASSIGN_OR_RETURN(const Measure p, ForMarginals(target, context));
  // Two posteriors must not share their random numbers.
  Context other = context;
  other.seed = ~context.seed;
  LOCALMASS_ASSIGN_OR_RETURN(const Measure q,
                             ForMarginals(approximation, other));
  bool with_draws = false;
  for (const auto& [name, measure] :
       {std::pair("target", &p), std::pair("approximation", &q)}) {
    if (As<DrawsNode>(*measure)) {
      with_draws = true;
    } else {
      LOCALMASS_RETURN_IF_ERROR(CheckCoordinateLaws(name, *measure));
    }
  }

  const AuditPlan plan{
      p, q, options, matching,
      options.every_coordinate
          ? matching.coordinates
          : std::min<int64_t>(options.max_findings, matching.coordinates)};
  Work work(context);
  WarnOfPosteriors(p, work);
  WarnOfPosteriors(q, work);
  LOCALMASS_ASSIGN_OR_RETURN(Audit audit, with_draws
                                              ? AuditWithDraws(plan, work)
                                              : AuditKnownMeasures(plan, work));
  audit.verdict = OverallVerdict(audit.variables);
  if (options.every_coordinate) {
    std::ranges::sort(audit.findings, {}, &Finding::coordinate);
  }
  NameFindings(matching, audit.findings);
  if (!options.radius.empty() &&
      target.dimension() == matching.target_dimension) {
    double least = 0;
    for (const Finding& finding : audit.findings) {
      least = std::min(least, finding.ball.target.log_mass.value);
    }
    LOCALMASS_RETURN_IF_ERROR(
        WarnIfFarFromMass(target, options.center, least, work));
  }
  WarnOfLeftovers(matching, work);
  audit.target_only = std::move(matching.target_only);
  audit.approximation_only = std::move(matching.approximation_only);
  audit.warnings = work.TakeWarnings();
  return audit;
}

}  // namespace localmass::core
