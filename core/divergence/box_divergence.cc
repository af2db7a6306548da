#include "core/divergence/box_divergence.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/divergence/line_divergence.h"
#include "core/exec/status_macros.h"
#include "core/mass/line_mass.h"

namespace localmass::core {
namespace {

// One direction between the two measures, conditioned on a box.
class ConditionedProduct {
 public:
  explicit ConditionedProduct(double alpha) : alpha_(alpha), product_(alpha) {}

  void Multiply(const Divergence& side, double times) {
    product_.Multiply(std::exp(side.total.Log()), times);
    if (std::isfinite(side.total.log_scale)) {
      error_ +=
          times * std::exp(side.total.log_scale + std::log(side.total.error));
    }
    log_regular_ +=
        times * LogOneMinusExp(std::min(side.singular_mass.Log(), 0.0));
  }

  Divergence OnBall(const LogMass& base, const LogMass& other) const {
    const double log_mean = alpha_ * other.value + (1 - alpha_) * base.value;
    const double value = product_.value();
    const Scaled conditioned =
        std::isinf(value)
            ? Scaled::FromLog(kInfinity)
            : Scaled{log_mean, value,
                     error_ + value * (alpha_ * other.error +
                                       (1 - alpha_) * base.error)};
    return {.total = ReKlIntegrand(base.AsLog(), other.AsLog(), alpha_) +
                     conditioned,
            .singular_mass =
                other.AsScaled().TimesExp(LogOneMinusExp(log_regular_))};
  }

 private:
  double alpha_;
  DivergenceProduct product_;
  double error_ = 0;
  double log_regular_ = 0;  // Of the share that is not singular.
};

// One direction in the smallest boxes.
class LocalProduct {
 public:
  explicit LocalProduct(double alpha) : product_(alpha) {}

  void Multiply(const LocalPair::Direction& side, double times) {
    known_ = known_ && side.conditioned;
    if (known_) product_.Multiply(*side.conditioned, times);
    control_ = std::max(control_, side.control);
  }

  LocalPair::Direction direction() const {
    return {known_ ? std::optional(product_.value()) : std::nullopt, control_};
  }

 private:
  DivergenceProduct product_;
  bool known_ = true;
  LocalPair::Control control_ = LocalPair::kControlled;
};

}  // namespace

absl::StatusOr<Comparison> CompareOnBoxes(const Pairing& pairing,
                                          const IndependentCoordinates& p,
                                          const IndependentCoordinates& q,
                                          Work& work) {
  const double alpha = pairing.alpha;
  const int64_t dimension = pairing.p.dimension();
  const bool alike =
      p.HaveOneLaw() && q.HaveOneLaw() && pairing.center.IsConstant();
  const int64_t sides = alike ? 1 : dimension;
  const double times = alike ? static_cast<double>(dimension) : 1;
  Comparison comparison{
      .balls = std::vector<BothWays>(pairing.radii.size()),
      .method = "product over coordinates of quadrature on the line"};

  const auto compare_ball = [&](int64_t k) -> absl::Status {
    const LogMass& p_mass = pairing.p_masses[k];
    const LogMass& q_mass = pairing.q_masses[k];
    if (p_mass.value == kLogZero || q_mass.value == kLogZero) {
      comparison.balls[k] =
          Disjoint(p_mass.AsScaled(), q_mass.AsScaled(), alpha);
      return absl::OkStatus();
    }
    ConditionedProduct forward(alpha);
    ConditionedProduct reverse(alpha);
    for (int64_t i = 0; i < sides; ++i) {
      const LineMeasure p_line = p.LawAt(i);
      const LineMeasure q_line = q.LawAt(i);
      const double center = pairing.center[i];
      const double radius = pairing.radii[k];
      LOCALMASS_ASSIGN_OR_RETURN(const LogMass p_side,
                                 LineMass(p_line, center, radius, work));
      LOCALMASS_ASSIGN_OR_RETURN(const LogMass q_side,
                                 LineMass(q_line, center, radius, work));
      LOCALMASS_ASSIGN_OR_RETURN(
          const std::vector<BothWays> side,
          LineDivergences({p_line, p_side.AsLog()}, {q_line, q_side.AsLog()},
                          center, {radius}, alpha, work));
      forward.Multiply(side[0].forward, times);
      reverse.Multiply(side[0].reverse, times);
    }
    comparison.balls[k] = {forward.OnBall(p_mass, q_mass),
                           reverse.OnBall(q_mass, p_mass)};
    return absl::OkStatus();
  };
  LOCALMASS_RETURN_IF_ERROR(work.ForEach(std::ssize(pairing.radii),
                                         200 * static_cast<double>(sides),
                                         compare_ball));

  LocalProduct forward(alpha);
  LocalProduct reverse(alpha);
  LogValue log_ratio{.value = 0};
  for (int64_t i = 0; i < sides; ++i) {
    LOCALMASS_RETURN_IF_ERROR(work.Spend(20));
    const double center = pairing.center[i];
    const LocalPair side = CompareCells(p.LawAt(i).ScalesAt(center),
                                        q.LawAt(i).ScalesAt(center), alpha);
    forward.Multiply(side.forward, times);
    reverse.Multiply(side.reverse, times);
    log_ratio.value += times * side.log_ratio.value;
    log_ratio.error += times * side.log_ratio.error;
  }
  comparison.local = {log_ratio, forward.direction(), reverse.direction()};
  return comparison;
}

}  // namespace localmass::core
