#include "core/draws/draws_audit.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <tuple>

#include "absl/strings/str_format.h"
#include "core/divergence/cost.h"
#include "core/draws/audit_side.h"
#include "core/draws/draws_divergence.h"
#include "core/exec/status_macros.h"
#include "core/mass/quantile.h"

namespace localmass::core {
namespace {

constexpr double kRisk = 0.05;
constexpr double kFewestEffectiveDraws = 100;

struct Trial {
  double center = 0;
  double radius = 0;
  SideMass p;
  SideMass q;
  double evidence = 0;
  Verdict verdict = Verdict::kInconclusive;
};

absl::StatusOr<Trial> TryBall(const AuditSide& p, const AuditSide& q,
                              double center, double radius) {
  Trial trial{center, radius};
  LOCALMASS_ASSIGN_OR_RETURN(trial.p, p.InBall(center, radius));
  LOCALMASS_ASSIGN_OR_RETURN(trial.q, q.InBall(center, radius));
  return trial;
}

absl::StatusOr<std::vector<TailBall>> TailsOf(const AuditSide& p,
                                              const AuditSide& q) {
  const auto pooled = [&](double x) -> absl::StatusOr<double> {
    LOCALMASS_ASSIGN_OR_RETURN(const double first, p.MassUpTo(x));
    LOCALMASS_ASSIGN_OR_RETURN(const double second, q.MassUpTo(x));
    return (first + second) / 2;
  };
  std::array<double, kScanQuantiles.size()> quantiles = {};
  for (size_t i = 0; i < quantiles.size(); ++i) {
    LOCALMASS_ASSIGN_OR_RETURN(quantiles[i],
                               Quantile(pooled, kScanQuantiles[i]));
  }
  double lowest = kInfinity;
  double highest = -kInfinity;
  for (const AuditSide* side : {&p, &q}) {
    LOCALMASS_ASSIGN_OR_RETURN(const double low, side->End(Side::kBelow));
    LOCALMASS_ASSIGN_OR_RETURN(const double high, side->End(Side::kAbove));
    lowest = std::min(lowest, low);
    highest = std::max(highest, high);
  }
  return TailBalls(lowest, highest, quantiles);
}

absl::StatusOr<std::vector<Trial>> Scan(const AuditSide& p,
                                        const AuditSide& q) {
  LOCALMASS_ASSIGN_OR_RETURN(const std::vector<TailBall> tails, TailsOf(p, q));
  LOCALMASS_ASSIGN_OR_RETURN(const std::vector<SideMass> p_masses,
                             p.InTails(tails));
  LOCALMASS_ASSIGN_OR_RETURN(const std::vector<SideMass> q_masses,
                             q.InTails(tails));
  std::vector<Trial> trials;
  trials.reserve(tails.size());
  for (size_t k = 0; k < tails.size(); ++k) {
    trials.push_back(
        {tails[k].center, tails[k].radius, p_masses[k], q_masses[k]});
  }
  std::set<double> atoms;
  for (const AuditSide* side : {&p, &q}) {
    for (const double atom : side->Atoms()) atoms.insert(atom);
  }
  if (trials.empty() && atoms.empty()) {  // Next to no spread, yet no atom.
    LOCALMASS_ASSIGN_OR_RETURN(const double only, p.End(Side::kBelow));
    atoms.insert(only);
  }
  for (const double atom : atoms) {
    LOCALMASS_ASSIGN_OR_RETURN(trials.emplace_back(),
                               TryBall(p, q, atom, kAtomRadius));
  }
  return trials;
}

// The likelihood-ratio statistic G for equal masses. Each side counts for the
// lesser of its effective sizes in the ball and in its tails.
double Evidence(const Trial& trial) {
  const auto size = [](const Share& share) {
    return std::min(share.effective_draws, share.tail_effective_draws);
  };
  double log_inside = (trial.p.share ? trial.q : trial.p).known.value;
  double log_outside = LogOneMinusExp(log_inside);
  if (trial.p.share && trial.q.share) {
    const Share& p = *trial.p.share;
    const Share& q = *trial.q.share;
    const double weight = size(p) / (size(p) + size(q));
    log_inside = std::log(std::lerp(q.inside, p.inside, weight));
    log_outside = std::log(std::lerp(q.outside, p.outside, weight));
  }
  double evidence = 0;
  for (const std::optional<Share>& share : {trial.p.share, trial.q.share}) {
    if (!share) continue;
    // A floor keeps draws where a known measure has no mass in their order.
    const auto part = [](double log_expected, double seen) {
      return std::exp(
          Cost({std::max(log_expected, -700.0)}, {std::log(seen)}, 1).Log());
    };
    evidence +=
        2 * size(*share) *
        (part(log_inside, share->inside) + part(log_outside, share->outside));
  }
  return evidence;
}

Verdict VerdictOf(const Trial& trial, double tolerated_factor,
                  double balls_tried) {
  const auto ratio_at = [&](double risk) {
    return LogRatioOfEstimates(trial.p.LogMass(risk), trial.q.LogMass(risk));
  };
  const double limit = std::log(tolerated_factor);
  const std::optional<Estimate> ratio = ratio_at(kRisk);
  // With draws, two empty balls do not show that there is no mass.
  if (!ratio) return Verdict::kInconclusive;
  if (ratio->lower >= -limit && ratio->upper <= limit) return Verdict::kKept;
  if (ratio->upper < -limit || ratio->lower > limit) {
    const Estimate wide = ratio_at(kRisk / balls_tried).value_or(*ratio);
    if (wide.upper < -limit) return Verdict::kLost;
    if (wide.lower > limit) return Verdict::kGained;
  }
  return Verdict::kInconclusive;
}

BallMass Report(const SideMass& mass, double radius) {
  return mass.share ? mass.share->InBall(radius) : BallMass{radius, mass.known};
}

void WarnOfShortChain(const Trial& trial, Work& work) {
  for (const std::optional<Share>& share : {trial.p.share, trial.q.share}) {
    if (!share || share->tail_effective_draws >= kFewestEffectiveDraws)
      continue;
    work.Warn(
        "FEW_EFFECTIVE_DRAWS",
        absl::StrFormat(
            "In the tails of some coordinate, %d draws are worth only about "
            "%2.0f independent ones. A chain so short may have missed a "
            "region altogether.",
            share->draws, share->tail_effective_draws));
  }
}

}  // namespace

absl::StatusOr<DrawsJudgement> JudgeDraws(const DrawsQuestion& question,
                                          bool in_full, Work& work) {
  LOCALMASS_ASSIGN_OR_RETURN(const AuditSide p,
                             AuditSide::Of(question.p, work));
  LOCALMASS_ASSIGN_OR_RETURN(const AuditSide q,
                             AuditSide::Of(question.q, work));
  std::vector<Trial> trials(1);
  if (question.radius) {
    LOCALMASS_ASSIGN_OR_RETURN(
        trials[0], TryBall(p, q, question.center, *question.radius));
  } else {
    LOCALMASS_ASSIGN_OR_RETURN(trials, Scan(p, q));
  }
  const double tried = static_cast<double>(question.coordinates) *
                       static_cast<double>(trials.size());
  LOCALMASS_RETURN_IF_ERROR(
      work.Spend(1000 * static_cast<double>(trials.size())));
  for (Trial& trial : trials) {
    trial.evidence = Evidence(trial);
    trial.verdict = VerdictOf(trial, question.tolerated_factor, tried);
  }
  // A coordinate is no better than its worst ball.
  const Trial& shown =
      *std::ranges::max_element(trials, {}, [](const Trial& trial) {
        return std::tuple(trial.verdict == Verdict::kLost,
                          trial.verdict == Verdict::kGained,
                          trial.verdict != Verdict::kKept, trial.evidence);
      });
  WarnOfShortChain(shown, work);
  DrawsJudgement judgement{
      .finding = {.center = shown.center, .verdict = shown.verdict},
      .evidence = std::ranges::max(trials, {}, &Trial::evidence).evidence};
  ReKlAtRadius& ball = judgement.finding.ball;
  if (in_full) {
    // Its warnings are about one point of one coordinate, not about the audit.
    Work quiet(work.context());
    LOCALMASS_ASSIGN_OR_RETURN(const ReKlBounds bounds,
                               DrawsReKlBounds(question.p, question.q,
                                               {{shown.center}, {shown.radius}},
                                               question.alpha, quiet));
    LOCALMASS_RETURN_IF_ERROR(work.Spend(quiet.spent()));
    ball = bounds.balls[0];
    judgement.finding.order = bounds.order;
  }
  ball.radius = shown.radius;
  ball.target = Report(shown.p, shown.radius);
  ball.approximation = Report(shown.q, shown.radius);
  ball.log_mass_ratio =
      LogRatioOfEstimates(ball.target.log_mass, ball.approximation.log_mass);
  return judgement;
}

std::optional<double> ParetoK(const Measure& measure) {
  const auto* node = As<DrawsNode>(measure);
  return node ? node->sample->pareto_k : std::nullopt;
}

}  // namespace localmass::core
