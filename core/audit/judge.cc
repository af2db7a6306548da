#include "core/audit/judge.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/audit/diagnosis.h"
#include "core/audit/draws_side.h"
#include "core/audit/histogram.h"
#include "core/audit/known_side.h"
#include "core/audit/multiscale_scan.h"
#include "core/exec/status_macros.h"

namespace localmass::core {
namespace {

constexpr double kFewestEffectiveDraws = 100;
// With steps of this many interquartile ranges, one value holds 10% of a
// normal.
constexpr double kCoarsestRounding = 0.2;

void WarnOfShortChain(const AuditSide& side, Work& work) {
  if (side.TailEffectiveDraws() >= kFewestEffectiveDraws) return;
  work.Warn("FEW_EFFECTIVE_DRAWS",
            absl::StrFormat(
                "In the tails of at least one coordinate, %d draws have an "
                "effective size of only %.0f. A chain this short may have "
                "missed a region altogether. Run the sampler for longer.",
                side.Rows(), side.TailEffectiveDraws()));
}

BallMass Report(const SideMass& mass, double radius) {
  return mass.share ? mass.share->InBall(radius)
                    : BallMass{radius, mass.LogEstimate()};
}

}  // namespace

std::unique_ptr<AuditSide> MakeSide(const Measure& measure,
                                    const AuditOptions& options, Work& work,
                                    bool rows_are_independent) {
  if (const auto* draws = As<DrawsNode>(measure))
    return std::make_unique<DrawsSide>(*draws, work, rows_are_independent);
  return std::make_unique<KnownSide>(measure, NegligibleMass(options), work);
}

CoordinateJudge::CoordinateJudge(const AuditPlan& plan, Work& work)
    : plan_(plan),
      work_(work),
      risk_((kAuditRisk - kDependenceRisk) /
            static_cast<double>(plan.CoordinatesInAllParts())),
      whole_p_(MakeSide(plan.target, plan.options, work)),
      p_(whole_p_.get()),
      q_(MakeSide(plan.approximation, plan.options, work, plan.judges_rows)) {
  if (plan.sliced_law)
    sliced_p_ = MakeSide(*plan.sliced_law, plan.options, work);
  if (plan.HasDraws()) return;
  exact_search_ = std::make_unique<ExactSearch>(
      static_cast<KnownSide&>(*p_), static_cast<KnownSide&>(*q_), plan.options);
}

double CoordinateJudge::Cost(const AuditPlan& plan) {
  if (plan.HasDraws()) return 4000;
  return plan.Searches() ? 60 : 20;
}

Decision CoordinateJudge::OnNamedBall(const LineBall& ball) {
  // One ball needs no more power, so both ends of its intervals count as risk.
  Decision decision{.region = ball.AsInterval(),
                    .ball = ball,
                    .ruling = RuleOn(p_->MassIn(ball), q_->MassIn(ball),
                                     {.factor = plan_.options.tolerated_factor,
                                      .risk = risk_ / 2,
                                      .kept_risk = kAuditRisk})};
  decision.evidence = decision.ruling.evidence;
  if (exact_search_) return decision;
  const double reach = std::abs(ball.center) + ball.radius;
  const Rounding& rounding = CoarserRounding(*p_, *q_, reach);
  const double step = rounding.StepAt(reach);
  // The rounding of doubles is the caller's own.
  if (step <= 64 * kEpsilon * reach) return decision;
  is_below_resolution_ = ball.radius < kFewestStepsInRadius * step;
  if (is_below_resolution_) WarnOfRounding(step, work_);
  // Rounding moves draws across the ball's ends. The verdict stands if it also
  // holds for the whole steps that the ball touches, where masses are exact.
  const Interval steps = {
      rounding.CellEnd(decision.region.lower, Side::kBelow),
      rounding.CellEnd(decision.region.upper, Side::kAbove)};
  const Ruling on_steps =
      RuleOn(p_->MassIn(steps), q_->MassIn(steps), decision.ruling.standard);
  decision.ruling.differs &= on_steps.Tier() > 1;
  if (on_steps.verdict != decision.ruling.verdict)
    decision.ruling.verdict = Verdict::kInconclusive;
  return decision;
}

// A run holds a model's constant only to within its own arithmetic and digits.
std::optional<Decision> CoordinateJudge::OnSharedConstant() {
  constexpr double kErrorOfSinglePrecision = 4e-6;
  if (!plan_.judges_rows || p_->Rows() == 0) return std::nullopt;
  const double value = p_->Quantile(0);
  const LineBall ball = {value,
                         std::max({kErrorOfSinglePrecision * std::abs(value),
                                   q_->rounding().StepAt(value), kAtomRadius})};
  if (p_->Quantile(1) != value || q_->MassIn(ball).Value() < 1)
    return std::nullopt;
  return Decision{.region = ball.AsInterval(),
                  .ball = ball,
                  .ruling = {.p = p_->MassIn(ball),
                             .q = q_->MassIn(ball),
                             .verdict = Verdict::kKept},
                  .atom = value};
}

absl::Status CoordinateJudge::TakeStatus() {
  LOCALMASS_RETURN_IF_ERROR(p_->TakeStatus());
  return q_->TakeStatus();
}

absl::StatusOr<Decision> CoordinateJudge::Decide(const CoordinatePair& at) {
  const AuditOptions& options = plan_.options;
  p_ =
      (sliced_p_ && at.target == plan_.sliced_coordinate ? sliced_p_ : whole_p_)
          .get();
  p_->MoveTo(at.target);
  q_->MoveTo(at.approximation);
  is_below_resolution_ = false;
  Decision decision;
  bool is_constant = false;
  if (!plan_.Searches()) {
    decision = OnNamedBall({Broadcast(options.center)[at.target],
                            Broadcast(options.radius)[at.target]});
  } else if (exact_search_) {
    decision = exact_search_->Decide();
  } else if (const std::optional<Decision> constant = OnSharedConstant()) {
    decision = *constant;
    is_constant = true;
  } else {
    decision = ScanScales(*p_, *q_, options, risk_);
  }
  WarnOfShortChain(*p_, work_);
  WarnOfShortChain(*q_, work_);
  if (plan_.Searches() && !exact_search_ && !is_constant &&
      Coarseness(*p_, *q_) > kCoarsestRounding) {
    is_below_resolution_ = true;
    const double median = p_->Quantile(0.5);
    WarnOfRounding(CoarserRounding(*p_, *q_, median).StepAt(median), work_);
  }
  LOCALMASS_RETURN_IF_ERROR(TakeStatus());
  if (std::isnan(decision.ruling.p.Log() + decision.ruling.q.Log()))
    return absl::InternalError("a coordinate's mass could not be computed");
  if (plan_.obstacle != nullptr) {
    decision.ruling.verdict = Verdict::kInconclusive;
    decision.ruling.differs = false;
    decision.kept_down_to.reset();
  }
  return decision;
}

std::optional<int64_t> CoordinateJudge::DrawsToSettle(
    const Decision& decision) const {
  // A sampler that does not move gains nothing from running longer.
  const auto is_stuck = [](const AuditSide& side) {
    return static_cast<double>(side.Rows()) > kFewestEffectiveDraws &&
           side.TailEffectiveDraws() <= 2;
  };
  if (exact_search_ || plan_.obstacle != nullptr || is_below_resolution_ ||
      is_stuck(*p_) || is_stuck(*q_))
    return std::nullopt;
  return DrawsNeeded(decision.ruling, p_->Rows(), q_->Rows());
}

absl::StatusOr<Judgement> CoordinateJudge::Judge(const CoordinatePair& at) {
  LOCALMASS_ASSIGN_OR_RETURN(const Decision decision, Decide(at));
  const Ruling& ruling = decision.ruling;
  return Judgement{.at = at,
                   .verdict = ruling.verdict,
                   .differs = ruling.differs,
                   .ball = decision.ball,
                   .log_p = ruling.p.Log(),
                   .log_q = ruling.q.Log(),
                   .tier = ruling.Tier(),
                   .evidence = decision.evidence,
                   .kept_down_to = decision.kept_down_to,
                   .draws_needed = DrawsToSettle(decision)};
}

absl::Status CoordinateJudge::Describe(const CoordinatePair& at,
                                       bool with_histogram, Finding& finding) {
  LOCALMASS_ASSIGN_OR_RETURN(const Decision decision, Decide(at));
  const Ruling& ruling = decision.ruling;
  finding.coordinate = at.target;
  finding.center = decision.ball.center;
  finding.verdict = ruling.verdict;
  finding.differs = ruling.differs;
  finding.kept_down_to = decision.kept_down_to;
  finding.draws_needed = DrawsToSettle(decision);
  if (plan_.Searches() && !decision.atom) {
    finding.lower = decision.region.lower;
    finding.upper = decision.region.upper;
  }
  if (plan_.HasDraws()) {
    ReKlAtRadius& ball = finding.ball;
    ball.radius = decision.ball.radius;
    ball.target = Report(ruling.p, ball.radius);
    ball.approximation = Report(ruling.q, ball.radius);
    ball.log_mass_ratio =
        LogRatioOfEstimates(ball.target.log_mass, ball.approximation.log_mass);
    if (plan_.obstacle == nullptr) finding.test = DecidingTest(ruling);
  }
  if (plan_.obstacle != nullptr) {
    finding.diagnosis = absl::StrCat(plan_.obstacle, " to tell");
  } else if (is_below_resolution_ && ruling.Tier() == 1) {
    finding.diagnosis = "too few digits to tell";
  } else {
    finding.diagnosis = Diagnose(*p_, *q_, decision);
    if (plan_.Searches())
      finding.mass_index_note = NoteOnMassIndices(*p_, *q_, decision);
  }
  if (with_histogram) finding.histogram = MakeHistogram(*p_, *q_, decision);
  return TakeStatus();
}

}  // namespace localmass::core
