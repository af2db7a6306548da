// The audit in which a side, or each, is draws.

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/audit/audit_methods.h"
#include "core/audit/survey.h"
#include "core/draws/draws_audit.h"
#include "core/draws/sample.h"
#include "core/exec/status_macros.h"
#include "core/measure/node.h"

namespace localmass::core {
namespace {

constexpr double kCostOfCoordinate = 200;  // Beside what JudgeDraws spends.

absl::StatusOr<DrawsJudgement> JudgeAt(const AuditPlan& plan,
                                       const CoordinatePair& at, bool in_full,
                                       bool heavy_weights, Work& work) {
  const AuditOptions& options = plan.options;
  LOCALMASS_ASSIGN_OR_RETURN(Measure p,
                             MarginalAt(plan.target, at.target, work));
  LOCALMASS_ASSIGN_OR_RETURN(
      Measure q, MarginalAt(plan.approximation, at.approximation, work));
  DrawsQuestion question{.p = std::move(p),
                         .q = std::move(q),
                         .center = Broadcast(options.center)[at.target],
                         .alpha = options.alpha,
                         .tolerated_factor = options.tolerated_factor,
                         .coordinates = plan.matching.coordinates};
  if (!options.radius.empty()) {
    question.radius = Broadcast(options.radius)[at.target];
  }
  LOCALMASS_ASSIGN_OR_RETURN(DrawsJudgement judged,
                             JudgeDraws(question, in_full, work));
  judged.finding.coordinate = at.target;
  if (heavy_weights) judged.finding.verdict = Verdict::kInconclusive;
  return judged;
}

}  // namespace

absl::StatusOr<Audit> AuditWithDraws(const AuditPlan& plan, Work& work) {
  Audit audit{
      // An absent value is the lesser.
      .pareto_k = std::max(ParetoK(plan.target), ParetoK(plan.approximation)),
      .method = absl::StrCat(
          "counts of draws in each coordinate",
          plan.options.radius.empty() ? "'s tails and atoms" : "'s ball",
          ", ranked by their likelihood-ratio statistic")};
  const bool heavy_weights = audit.pareto_k > kMostParetoK;
  if (heavy_weights) {
    work.Warn("HEAVY_WEIGHTS",
              absl::StrFormat(
                  "The importance weights have Pareto k = %.2f, above %.1f: a "
                  "few draws carry them, so every verdict is inconclusive.",
                  *audit.pareto_k, kMostParetoK));
  }
  const auto judge =
      [&](const CoordinatePair& at) -> absl::StatusOr<Judgement> {
    LOCALMASS_ASSIGN_OR_RETURN(
        const DrawsJudgement judged,
        JudgeAt(plan, at, /*in_full=*/false, heavy_weights, work));
    const Finding& finding = judged.finding;
    return Judgement{.at = at,
                     .verdict = finding.verdict,
                     .log_p = finding.ball.target.log_mass.value,
                     .log_q = finding.ball.approximation.log_mass.value,
                     .evidence = judged.evidence};
  };
  LOCALMASS_ASSIGN_OR_RETURN(
      Survey survey, SurveyCoordinates(
                         plan.matching, [&]() -> Judge { return judge; },
                         kCostOfCoordinate, plan.listed, work));
  audit.variables = std::move(survey.variables);
  audit.findings.resize(survey.shortlist.size());
  LOCALMASS_RETURN_IF_ERROR(
      work.ForEach(std::ssize(audit.findings), 10 * kCostOfCoordinate,
                   [&](int64_t k) -> absl::Status {
                     LOCALMASS_ASSIGN_OR_RETURN(
                         DrawsJudgement judged,
                         JudgeAt(plan, survey.shortlist[k].at, /*in_full=*/true,
                                 heavy_weights, work));
                     audit.findings[k] = std::move(judged.finding);
                     return absl::OkStatus();
                   }));
  return audit;
}

}  // namespace localmass::core
