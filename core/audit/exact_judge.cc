#include "core/audit/exact_judge.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "core/exec/status_macros.h"

namespace localmass::core {
namespace {

// Each measure has at most this much in a tail of the scan.
constexpr double kHeaviestTail = CoordinateSide::kTails.back() * 1.001;

Verdict VerdictOf(const LogMass& p, const LogMass& q, double log_factor) {
  if (p.value == kLogZero) {
    return q.value == kLogZero ? Verdict::kKept : Verdict::kGained;
  }
  if (q.value == kLogZero) return Verdict::kLost;
  const double ratio = q.value - p.value;
  const double error =
      p.error + q.error + 2 * kEpsilon * (log_factor - p.value - q.value);
  if (ratio + error < -log_factor) return Verdict::kLost;
  if (ratio - error > log_factor) return Verdict::kGained;
  return std::abs(ratio) + error <= log_factor ? Verdict::kKept
                                               : Verdict::kInconclusive;
}

// The divergence of the ball's two masses at alpha = 1/2. Unlike their ratio,
// it does not favour a ball that holds next to nothing of either measure.
double MassDivergence(const Judgement& ball) {
  return Square(std::exp(ball.log_p / 2) - std::exp(ball.log_q / 2));
}

// Keeps a coordinate's worst ball.
class WorstBall {
 public:
  void Offer(const Judgement& ball) {
    const Key key = {ball.verdict == Verdict::kLost, ball.tier,
                     MassDivergence(ball)};
    if (key > key_) {
      ball_ = ball;
      key_ = key;
    }
  }

  bool empty() const { return std::get<int>(key_) < 0; }
  const Judgement& ball() const { return ball_; }

 private:
  using Key = std::tuple<bool, int, double>;

  Judgement ball_;
  Key key_ = {false, -1, 0};
};

}  // namespace

ExactJudge::ExactJudge(const Measure& target, const Measure& approximation,
                       const AuditOptions& options)
    : p_(target),
      q_(approximation),
      options_(options),
      log_factor_(std::log(options.tolerated_factor)) {}

double ExactJudge::Cost() const { return options_.radius.empty() ? 60 : 20; }

absl::StatusOr<Judgement> ExactJudge::Judge(const CoordinatePair& at,
                                            Work& work) {
  LOCALMASS_RETURN_IF_ERROR(p_.MoveTo(at.target, work));
  LOCALMASS_RETURN_IF_ERROR(q_.MoveTo(at.approximation, work));
  absl::StatusOr<Judgement> judgement =
      options_.radius.empty()
          ? Scan(work)
          : TryBall(0, Broadcast(options_.center)[at.target],
                    Broadcast(options_.radius)[at.target], work);
  if (judgement.ok()) judgement->at = at;
  return judgement;
}

absl::StatusOr<Judgement> ExactJudge::TryBall(size_t slot, double center,
                                              double radius, Work& work) {
  LOCALMASS_ASSIGN_OR_RETURN(const LogMass p,
                             p_.Mass(slot, center, radius, work));
  LOCALMASS_ASSIGN_OR_RETURN(const LogMass q,
                             q_.Mass(slot, center, radius, work));
  if (std::isnan(p.value + q.value)) {
    return absl::InternalError("a coordinate's mass could not be computed");
  }
  // Logarithms at their floor no longer tell which mass is the larger.
  const bool floored = std::max(p.value, q.value) < kLogFloor / 10 &&
                       std::min(p.value, q.value) > kLogZero;
  const Verdict verdict =
      floored ? Verdict::kInconclusive : VerdictOf(p, q, log_factor_);
  return Judgement{
      .verdict = verdict,
      .center = center,
      .radius = radius,
      .log_p = p.value,
      .log_q = q.value,
      .tier = verdict == Verdict::kKept           ? 0
              : verdict == Verdict::kInconclusive ? 1
                                                  : 2,
      .evidence = p.value == q.value ? 0 : std::abs(q.value - p.value)};
}

absl::StatusOr<Judgement> ExactJudge::Scan(Work& work) {
  WorstBall worst;
  const auto offer = [&](size_t slot, double center, double radius) {
    const absl::StatusOr<Judgement> ball = TryBall(slot, center, radius, work);
    if (ball.ok()) worst.Offer(*ball);
    return ball.status();
  };
  size_t slot = kScanQuantiles.size();
  for (const CoordinateSide* side : {&p_, &q_}) {
    const size_t count =
        std::min<size_t>(side->atoms().size(), kMostScannedAtoms);
    for (size_t k = 0; k < count; ++k) {
      LOCALMASS_RETURN_IF_ERROR(
          offer(slot++, side->atoms()[k].location, kAtomRadius));
    }
  }
  // No tail could be worse than the loss of so heavy an atom.
  if (worst.ball().verdict == Verdict::kLost &&
      MassDivergence(worst.ball()) > kHeaviestTail) {
    return worst.ball();
  }
  LOCALMASS_ASSIGN_OR_RETURN(const std::vector<TailBall> tails,
                             ScanTails(p_, q_, work));
  for (size_t k = 0; k < tails.size(); ++k) {
    LOCALMASS_RETURN_IF_ERROR(offer(k, tails[k].center, tails[k].radius));
  }
  if (worst.empty()) {
    return absl::InvalidArgumentError(
        "radius is empty; it must be given where a coordinate's spread is "
        "within the rounding error of its location");
  }
  return worst.ball();
}

}  // namespace localmass::core
