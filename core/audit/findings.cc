// Masses give every coordinate's verdict. For known measures they also bound
// its divergence, so only the contenders for the list are integrated.

#include "core/audit/findings.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/audit/judge.h"
#include "core/divergence/known_re_kl.h"
#include "core/draws/draws_divergence.h"
#include "core/exec/status_macros.h"
#include "core/sample/sample.h"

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

// The marginal of one coordinate. A measure on the line stands for them all.
absl::StatusOr<Measure> MarginalAt(const Measure& measure, int64_t coordinate,
                                   const Work& work) {
  if (measure.dimension() == 1) return measure;
  return Marginal(measure, {coordinate}, work.context());
}

absl::Status AddDivergences(const AuditPlan& plan, Contender& contender,
                            Work& work) {
  const Judgement& judgement = contender.judgement;
  LOCALMASS_ASSIGN_OR_RETURN(
      const Measure p, MarginalAt(plan.target, judgement.at.target, work));
  LOCALMASS_ASSIGN_OR_RETURN(
      const Measure q,
      MarginalAt(plan.approximation, judgement.at.approximation, work));
  // Its warnings count only if it is listed.
  Work own(work.context());
  Balls ball = {{judgement.ball.center}, {judgement.ball.radius}};
  absl::StatusOr<ReKlBounds> bounds =
      plan.HasDraws() ? DrawsReKlBounds(WithoutCopies(p), WithoutCopies(q),
                                        ball, plan.options.alpha, own)
                      : KnownReKlBounds(p, q, ball, plan.options.alpha, own);
  // At 0, an inverse gamma has the log mass -scale / radius, which is out of
  // range in an atom's usual ball. The finding then describes a wider ball.
  if (absl::IsInvalidArgument(bounds.status()) && !plan.HasDraws() &&
      plan.Searches() && judgement.ball.radius == kAtomRadius) {
    constexpr double kWiderAtomRadius = 1e-150;
    ball.radii = {kWiderAtomRadius};
    bounds = KnownReKlBounds(p, q, ball, plan.options.alpha, own);
  }
  if (!bounds.ok()) {
    if (!absl::IsInvalidArgument(bounds.status())) return bounds.status();
    return absl::InvalidArgumentError(absl::StrCat("at coordinate ",
                                                   judgement.at.target, ", ",
                                                   bounds.status().message()));
  }
  contender.finding = {.ball = bounds->balls[0], .order = bounds->order};
  // From draws, the divergence is too rough to rank by, and the warnings are
  // about one point rather than the audit.
  if (!plan.HasDraws()) {
    contender.log_divergence = LargerLogDivergence(bounds->balls[0]);
    contender.warnings = own.TakeWarnings();
  }
  return work.Spend(own.spent());
}

// Takes the shortlist in order, until none of the rest could be listed.
absl::StatusOr<std::vector<Contender>> RankContenders(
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
        [&](int64_t k) { return AddDivergences(plan, best[kept + k], work); }));
    std::sort(best.begin() + kept, best.end(), Precedes);
    std::inplace_merge(best.begin(), best.begin() + kept, best.end(), Precedes);
    best.resize(plan.listed);
  }
  if (!plan.HasDraws() && !best.empty() &&
      available < plan.matching.coordinates &&
      CouldPrecede(shortlist.back(), best.back(), plan.options.alpha)) {
    work.Warn(
        "RANKING_APPROXIMATE",
        absl::StrCat(
            "The divergence was computed only for the ", available,
            " coordinates whose masses differ most, so a coordinate that is "
            "not listed may have a larger divergence than one that is. The "
            "verdicts and summaries still cover every coordinate."));
  }
  return best;
}

}  // namespace

int64_t ShortlistLength(const AuditPlan& plan) {
  return plan.listed == 0 || plan.HasDraws() ? plan.listed
                                             : plan.listed + kSpareContenders;
}

double CostOfFindings(const AuditPlan& plan) {
  return kCostOfFinding * static_cast<double>(plan.listed);
}

absl::StatusOr<std::vector<Finding>> ListFindings(
    const AuditPlan& plan, const std::vector<Judgement>& shortlist,
    Work& work) {
  LOCALMASS_ASSIGN_OR_RETURN(std::vector<Contender> best,
                             RankContenders(plan, shortlist, work));
  // Findings that share a judge share what it knows of a one-value measure.
  const int64_t count = std::ssize(best);
  const int64_t together = plan.HasDraws() ? 1 : kContendersInBatch;
  LOCALMASS_RETURN_IF_ERROR(
      work.ForEach((count + together - 1) / together,
                   CoordinateJudge::Cost(plan) *
                       static_cast<double>(std::min(together, count)),
                   [&](int64_t batch) {
                     CoordinateJudge judge(plan, work);
                     for (int64_t k = batch * together;
                          k < std::min((batch + 1) * together, count); ++k) {
                       LOCALMASS_RETURN_IF_ERROR(judge.Describe(
                           best[k].judgement.at,
                           k < plan.options.plotted_findings, best[k].finding));
                     }
                     return absl::OkStatus();
                   }));
  std::vector<Finding> findings;
  findings.reserve(best.size());
  for (Contender& contender : best) {
    // In the order of Precedes.
    if (plan.options.coordinates_in_all_parts) {
      contender.finding.rank = {static_cast<double>(contender.judgement.tier),
                                contender.log_divergence,
                                contender.judgement.evidence};
    }
    findings.push_back(std::move(contender.finding));
    for (const Warning& warning : contender.warnings) {
      work.Warn(warning.code, warning.message);
    }
  }
  return findings;
}

}  // namespace localmass::core
