// The audit of two known measures. Masses give every coordinate's verdict, and
// bound its divergence; only the contenders for the list are integrated.

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/audit/audit_methods.h"
#include "core/audit/exact_judge.h"
#include "core/audit/survey.h"
#include "core/divergence/known_re_kl.h"
#include "core/exec/status_macros.h"

namespace localmass::core {
namespace {

// How many more coordinates than are listed may be integrated, and how many of
// those at a time.
constexpr int64_t kSpareContenders = 4096;
constexpr int64_t kContendersInBatch = 64;
constexpr double kCostOfFinding = 200;  // Before its quadrature.

struct Contender {
  Judgement judgement;
  Finding finding;
  double log_divergence = kLogZero;  // The larger of the two normalised ones.
  std::vector<Warning> warnings;
};

bool Precedes(const Contender& a, const Contender& b) {
  const auto key = [](const Contender& one) {
    return std::tie(one.judgement.tier, one.log_divergence);
  };
  return key(a) != key(b) ? key(a) > key(b)
                          : Outranks(a.judgement, b.judgement);
}

double LargerLogDivergence(const ReKlAtRadius& ball) {
  const auto& forward = ball.approximation_to_target.normalized;
  const auto& reverse = ball.target_to_approximation.normalized;
  if (!forward || !reverse) return forward || reverse ? kInfinity : kLogZero;
  return std::max(forward->log_divergence, reverse->log_divergence);
}

// Whether a coordinate with these masses could come before `last`. Measures
// with nothing in common have the largest divergence that their masses allow.
bool CouldPrecede(const Judgement& judgement, const Contender& last,
                  double alpha) {
  if (judgement.tier != last.judgement.tier) {
    return judgement.tier > last.judgement.tier;
  }
  const double most =
      Softplus(judgement.evidence + std::log(alpha / (1 - alpha)));
  // Past a tie within the quadrature's error, the masses' order stands.
  return most > last.log_divergence + 1e-9 * (1 + std::abs(most)) ||
         (most == kInfinity && last.log_divergence < kInfinity);
}

absl::Status ExamineInFull(const AuditPlan& plan, Contender& contender,
                           Work& work) {
  const Judgement& judgement = contender.judgement;
  LOCALMASS_ASSIGN_OR_RETURN(
      const Measure p, MarginalAt(plan.target, judgement.at.target, work));
  LOCALMASS_ASSIGN_OR_RETURN(
      const Measure q,
      MarginalAt(plan.approximation, judgement.at.approximation, work));
  // Its warnings count only if it is listed.
  Work own(work.context());
  const absl::StatusOr<ReKlBounds> bounds = KnownReKlBounds(
      p, q, {{judgement.center}, {judgement.radius}}, plan.options.alpha, own);
  if (!bounds.ok()) {
    if (!absl::IsInvalidArgument(bounds.status())) return bounds.status();
    return absl::InvalidArgumentError(absl::StrCat("at coordinate ",
                                                   judgement.at.target, ", ",
                                                   bounds.status().message()));
  }
  contender.finding = {.coordinate = judgement.at.target,
                       .center = judgement.center,
                       .ball = bounds->balls[0],
                       .order = bounds->order,
                       .verdict = judgement.verdict};
  contender.log_divergence = LargerLogDivergence(bounds->balls[0]);
  contender.warnings = own.TakeWarnings();
  return work.Spend(own.spent());
}

// Takes the shortlist in order, until none of the rest could be listed.
absl::StatusOr<std::vector<Finding>> RankFindings(
    const AuditPlan& plan, const std::vector<Judgement>& shortlist,
    Work& work) {
  std::vector<Contender> best;
  const int64_t available = std::ssize(shortlist);
  for (int64_t next = 0; next < available;) {
    if (next > 0 &&
        !CouldPrecede(shortlist[next], best.back(), plan.options.alpha)) {
      break;
    }
    const int64_t kept = std::ssize(best);
    const int64_t count = next == 0
                              ? plan.listed
                              : std::min(kContendersInBatch, available - next);
    for (int64_t k = 0; k < count; ++k) best.push_back({shortlist[next++]});
    LOCALMASS_RETURN_IF_ERROR(work.ForEach(
        count, kCostOfFinding,
        [&](int64_t k) { return ExamineInFull(plan, best[kept + k], work); }));
    std::sort(best.begin() + kept, best.end(), Precedes);
    std::inplace_merge(best.begin(), best.begin() + kept, best.end(), Precedes);
    best.resize(plan.listed);
  }
  if (!best.empty() && available < plan.matching.coordinates &&
      CouldPrecede(shortlist.back(), best.back(), plan.options.alpha)) {
    work.Warn(
        "RANKING_APPROXIMATE",
        absl::StrCat("The findings are the most divergent of the ", available,
                     " coordinates whose masses differ most; another may "
                     "be more divergent still. Verdicts and summaries "
                     "cover every coordinate."));
  }
  std::vector<Finding> findings;
  findings.reserve(best.size());
  for (Contender& contender : best) {
    findings.push_back(std::move(contender.finding));
    for (const Warning& warning : contender.warnings) {
      work.Warn(warning.code, warning.message);
    }
  }
  return findings;
}

}  // namespace

absl::StatusOr<Audit> AuditKnownMeasures(const AuditPlan& plan, Work& work) {
  LOCALMASS_RETURN_IF_ERROR(
      work.Foresee(kCostOfFinding * static_cast<double>(plan.listed)));
  // Its copies inherit what the first coordinate shows of a one-value measure.
  ExactJudge first(plan.target, plan.approximation, plan.options);
  const MatchedVariable& variable = plan.matching.variables[0];
  LOCALMASS_RETURN_IF_ERROR(
      first.Judge({variable.in_target, variable.in_approximation}, work)
          .status());
  LOCALMASS_ASSIGN_OR_RETURN(
      Survey survey,
      SurveyCoordinates(
          plan.matching,
          [&]() -> Judge {
            return [judge = first, &work](const CoordinatePair& at) mutable {
              return judge.Judge(at, work);
            };
          },
          first.Cost(), plan.listed == 0 ? 0 : plan.listed + kSpareContenders,
          work));
  Audit audit{.variables = std::move(survey.variables),
              .method = absl::StrCat(
                  "exact masses of each coordinate",
                  plan.options.radius.empty() ? "'s tails and atoms" : "",
                  ", ranked by verdict and then by divergence")};
  LOCALMASS_ASSIGN_OR_RETURN(audit.findings,
                             RankFindings(plan, survey.shortlist, work));
  return audit;
}

}  // namespace localmass::core
