#include "localmass/core/audit.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/audit/audited_side.h"
#include "core/audit/dependence.h"
#include "core/audit/findings.h"
#include "core/audit/plan.h"
#include "core/audit/survey.h"
#include "core/draws/series.h"
#include "core/exec/input_checks.h"
#include "core/exec/status_macros.h"
#include "core/front/far_center.h"
#include "core/naming/matching.h"
#include "core/numerics/pareto.h"
#include "core/sample/sample.h"
#include "core/user_model/withhold.h"

namespace localmass::core {
namespace {

constexpr int kMostFindings = 1'000'000;
constexpr int kMostPlottedFindings = 100;
// Sums of masses carry too few digits for a finer one.
constexpr double kFinestResolution = 1e-9;

absl::Status CheckOptions(const AuditOptions& options,
                          const Matching& matching) {
  LOCALMASS_RETURN_IF_ERROR(CheckAlpha(options.alpha));
  if (!(options.tolerated_factor > 1 &&
        std::isfinite(options.tolerated_factor))) {
    return BadValue("tolerated_factor", options.tolerated_factor,
                    "be finite and above 1");
  }
  if (!(options.resolution >= kFinestResolution && options.resolution <= 1))
    return BadValue("resolution", options.resolution, "lie between 1e-9 and 1");
  if (options.plotted_findings < 0 ||
      options.plotted_findings > kMostPlottedFindings) {
    return BadValue("plotted_findings", options.plotted_findings,
                    absl::StrCat("lie between 0 and ", kMostPlottedFindings));
  }
  if (options.max_findings < 0 || options.max_findings > kMostFindings) {
    return absl::InvalidArgumentError(
        absl::StrCat("max_findings is ", options.max_findings,
                     "; it must lie between 0 and ", kMostFindings));
  }
  const int64_t in_all_parts =
      options.coordinates_in_all_parts.value_or(matching.coordinates);
  if (in_all_parts < matching.coordinates) {
    return BadValue("coordinates_in_all_parts",
                    static_cast<double>(in_all_parts),
                    absl::StrCat("be at least the ", matching.coordinates,
                                 " of this part"));
  }
  if (options.every_coordinate && in_all_parts > kMostFindings) {
    return absl::InvalidArgumentError(
        absl::StrCat("every_coordinate would list ", in_all_parts,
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

Verdict OverallVerdict(const Audit& audit) {
  std::optional<Verdict> joint;
  if (audit.dependence && audit.dependence->counted)
    joint = audit.dependence->verdict.value_or(Verdict::kInconclusive);
  for (const auto& [verdict, count] :
       {std::pair(Verdict::kLost, &VariableSummary::lost),
        {Verdict::kGained, &VariableSummary::gained},
        {Verdict::kInconclusive, &VariableSummary::inconclusive}}) {
    if (joint == verdict ||
        std::ranges::any_of(
            audit.variables, [](int64_t found) { return found > 0; }, count)) {
      return verdict;
    }
  }
  return Verdict::kKept;
}

// Reports the weights that are the farthest above their threshold, and returns
// whether they are above it.
bool ReportWeights(const Measure& p, const Measure& q, Audit& audit,
                   Work& work) {
  std::optional<WeightTail> worst;
  for (const Measure* measure : {&p, &q}) {
    const auto* draws = As<DrawsNode>(*measure);
    if (draws == nullptr) continue;
    WarnOfInterleaving(*draws->sample, work);
    const std::optional<WeightTail>& tail = draws->sample->weight_tail;
    if (tail && (!worst || tail->pareto_k - tail->threshold >
                               worst->pareto_k - worst->threshold)) {
      worst = tail;
    }
  }
  if (!worst) return false;
  audit.pareto_k = worst->pareto_k;
  audit.pareto_k_threshold = worst->threshold;
  if (!worst->IsHeavy()) return false;
  work.Warn("HEAVY_WEIGHTS",
            absl::StrCat("The importance weights have ",
                         DescribeHeavyTail(worst->pareto_k, worst->threshold),
                         ": a few draws carry most of the weight, so every "
                         "verdict is inconclusive."));
  return true;
}

std::optional<RowCounts> CountRows(const Measure& measure) {
  const auto* draws = As<DrawsNode>(measure);
  if (draws == nullptr) return std::nullopt;
  const Sample& sample = *draws->sample;
  return RowCounts{sample.values.rows,
                   (sample.distinct ? *sample.distinct : sample).values.rows};
}

const char* MethodOf(const AuditPlan& plan) {
  if (plan.HasDraws()) {
    return plan.Searches()
               ? "a multiscale scan of each coordinate's draws, ranked by "
                 "verdict "
                 "and then by the likelihood-ratio statistic"
               : "counts of draws in each coordinate's ball, ranked by verdict "
                 "and then by the likelihood-ratio statistic";
  }
  return plan.Searches()
             ? "an exact search of each coordinate's intervals and atoms, "
               "ranked "
               "by verdict and then by divergence"
             : "exact masses of each coordinate, ranked by verdict and then by "
               "divergence";
}

NamedCoordinates CoordinatesOf(const Measure& measure,
                               const std::vector<Variable>& variables) {
  return {variables, measure.dimension(),
          !As<DrawsNode>(measure) && !As<ModelNode>(measure) &&
              !As<DerivedNode>(measure)};
}

}  // namespace

absl::StatusOr<Audit> AuditCoordinates(const Measure& target,
                                       const Measure& approximation,
                                       const AuditOptions& options,
                                       const Context& context) {
  LOCALMASS_RETURN_IF_ERROR(CheckContext(context));
  LOCALMASS_ASSIGN_OR_RETURN(
      Matching matching,
      MatchCoordinates(
          CoordinatesOf(target, options.target_variables),
          CoordinatesOf(approximation, options.approximation_variables)));
  LOCALMASS_RETURN_IF_ERROR(CheckOptions(options, matching));
  if (options.corrected_draws && !As<ModelNode>(target)) {
    return FieldError("corrected_draws",
                      " is set; draws can be corrected only when the target is "
                      "a log density");
  }
  Work work(context);
  LOCALMASS_ASSIGN_OR_RETURN(
      const auto sides, PrepareSides(target, approximation, options, work));
  const Measure& p = sides[0].measure;
  const Measure& q = sides[1].measure;
  Audit audit{.tolerated_factor = options.tolerated_factor,
              .target_rows = CountRows(target),
              .approximation_rows = CountRows(approximation)};
  const char* obstacle = nullptr;
  if (ReportWeights(p, q, audit, work)) obstacle = "the weights are too uneven";
  if (sides[0].is_undetermined || sides[1].is_undetermined) {
    obstacle = "the model is too hard to sample";
  } else if (options.corrected_draws) {
    audit.corrected_draws = ExportDraws(*As<DrawsNode>(p));
  }
  const AuditPlan plan{
      p,
      q,
      options,
      matching,
      options.every_coordinate
          ? matching.coordinates
          : std::min<int64_t>(options.max_findings, matching.coordinates),
      obstacle,
      As<ModelNode>(target) && !As<ModelNode>(approximation),
      sides[0].sliced_law,
      sides[0].sliced_coordinate};
  audit.method = MethodOf(plan) + matching.ClauseOnPositions();
  for (const AuditedSide& side : sides) {
    if (!side.method.empty()) absl::StrAppend(&audit.method, "; ", side.method);
  }
  if (plan.Searches()) audit.resolution = options.resolution;
  LOCALMASS_RETURN_IF_ERROR(work.Foresee(CostOfFindings(plan)));
  LOCALMASS_ASSIGN_OR_RETURN(
      Survey survey, SurveyCoordinates(plan, ShortlistLength(plan), work));
  audit.variables = std::move(survey.variables);
  audit.differing = survey.totals.differing;
  audit.draws_needed = survey.totals.draws_needed;
  audit.kept_down_to = survey.totals.kept_down_to;
  LOCALMASS_ASSIGN_OR_RETURN(audit.findings,
                             ListFindings(plan, survey.shortlist, work));
  if (plan.CoordinatesInAllParts() > 1 && (plan.Searches() || options.joint)) {
    LOCALMASS_ASSIGN_OR_RETURN(audit.dependence, ExamineDependence(plan, work));
  }
  audit.verdict = OverallVerdict(audit);
  if (options.every_coordinate) {
    std::ranges::sort(audit.findings, {}, &Finding::coordinate);
  }
  for (Finding& finding : audit.findings) {
    finding.name = matching.NameOf(finding.coordinate);
    finding.label = matching.LabelOf(finding.coordinate);
    if (sides[0].is_undetermined) Withhold(finding.ball.target);
    if (sides[1].is_undetermined) Withhold(finding.ball.approximation);
    if (sides[0].is_undetermined || sides[1].is_undetermined)
      WithholdBounds(finding.ball);
  }
  if (!options.radius.empty() &&
      target.dimension() == matching.target_dimension) {
    double least = 0;
    for (const Finding& finding : audit.findings) {
      least = std::min(least, finding.ball.target.log_mass.value);
    }
    LOCALMASS_RETURN_IF_ERROR(
        WarnIfFarFromMass(target, options.center, least, work));
  }
  for (const auto& [code, message] : matching.Warnings())
    work.Warn(code, message);
  audit.target_only = std::move(matching.target_only);
  audit.approximation_only = std::move(matching.approximation_only);
  audit.warnings = work.TakeWarnings();
  return audit;
}

}  // namespace localmass::core
