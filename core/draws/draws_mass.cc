#include "core/draws/draws_mass.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_format.h"
#include "core/exec/input_checks.h"
#include "core/exec/status_macros.h"
#include "core/mass/radii.h"
#include "core/numerics/log_math.h"
#include "core/sample/rounding.h"

namespace localmass::core {
namespace {

constexpr int64_t kDrawsInSmallestBall = 5;
constexpr double kFewestEffectiveDraws = 100;
constexpr double kLightestBall = 0.01;  // In effective draws.
// In radii. It moves a mass by less than the error of any sample.
constexpr double kNegligibleStep = 1e-3;

std::vector<BallMass> ReportShares(absl::Span<const double> radii,
                                   absl::Span<const Share> shares, Work& work) {
  std::vector<BallMass> masses;
  masses.reserve(radii.size());
  for (size_t k = 0; k < radii.size(); ++k) {
    BallMass& ball = masses.emplace_back(shares[k].InBall(radii[k]));
    const auto [value, lower, upper] = ball.log_mass;
    if (value == kLogZero) {
      work.Warn("EMPTY_BALL",
                "A ball holds no draw. That does not make its mass 0; read its "
                "upper bound.");
    } else if (shares[k].inside * shares[k].effective_draws < kLightestBall) {
      work.Warn("LIGHT_BALL",
                "The draws in a ball have almost no weight, so the estimate of "
                "its mass may be off by orders of magnitude. Read its upper "
                "bound.");
    }
    if (const auto tolerance = work.context().relative_tolerance;
        tolerance && !(std::max(upper - value, value - lower) <= *tolerance)) {
      work.Warn("TOLERANCE_NOT_MET",
                "There are too few draws to meet the tolerance. The intervals "
                "show the accuracy that was reached.");
    }
    if (k == 0) continue;
    const double run = std::log(radii[k]) - std::log(radii[k - 1]);
    const double rise = value - masses[k - 1].log_mass.value;
    if (std::isfinite(rise) && std::isfinite(run) && run != 0)
      ball.slope = rise / run;
  }
  if (const std::optional<Warning> few =
          FewEffectiveDraws(shares[0].draws, shares[0].tail_effective_draws)) {
    work.Warn(few->code, few->message);
  }
  return masses;
}

}  // namespace

std::optional<Warning> FewEffectiveDraws(int64_t draws,
                                         double tail_effective_draws) {
  if (tail_effective_draws >= kFewestEffectiveDraws) return std::nullopt;
  return Warning{
      "FEW_EFFECTIVE_DRAWS",
      absl::StrFormat(
          "In their tails, %d draws are worth about %.0f independent "
          "ones. So short a run may have missed a region altogether.",
          draws, tail_effective_draws)};
}

absl::StatusOr<std::vector<double>> RadiiOfDraws(const Measure& draws,
                                                 const Balls& balls,
                                                 Work& work) {
  // These radii serve where every draw is at the center.
  LOCALMASS_ASSIGN_OR_RETURN(const Measure point,
                             WithDimension(*Atom({}), draws.dimension()));
  LOCALMASS_ASSIGN_OR_RETURN(std::vector<double> radii,
                             RadiiOf(balls, {&point}, work));
  if (balls.automatic_radii == 0) return radii;
  LOCALMASS_ASSIGN_OR_RETURN(
      Series distances, Distances(*As<DrawsNode>(draws),
                                  Broadcast(balls.center), balls.norm, work));
  std::vector<double>& away = distances.values;
  std::erase(away, 0.0);
  if (away.empty()) return radii;
  const auto near =
      away.begin() + std::min(kDrawsInSmallestBall, std::ssize(away) - 1);
  std::ranges::nth_element(away, near);
  const double last = std::log(
      std::clamp(1.05 * std::ranges::max(away), 1e-299, kLargestInput));
  const double first =
      std::min(std::log(std::max(*near, kSmallestScale)), last - 0.5);
  const double steps = std::max(static_cast<double>(radii.size()) - 1, 1.0);
  for (size_t i = 0; i < radii.size(); ++i) {
    radii[i] = std::exp(std::lerp(first, last, static_cast<double>(i) / steps));
  }
  return radii;
}

absl::StatusOr<CountedBalls> CountBalls(const DrawsNode& draws,
                                        Broadcast center, Norm norm,
                                        absl::Span<const double> radii,
                                        Work& work) {
  // A rounded draw may lie half a step to either side of its value, so such a
  // ball's interval runs from the smaller ball's to the larger one's.
  const RoundingNear rounding(draws, center);
  std::vector<double> bounds(radii.begin(), radii.end());
  std::vector<size_t> blurred;
  for (size_t k = 0; k < radii.size(); ++k) {
    const double step = rounding.StepAt(radii[k]);
    if (step <= kNegligibleStep * radii[k]) continue;
    if (radii[k] < kFewestStepsInRadius * step) WarnOfRounding(step, work);
    blurred.push_back(k);
    bounds.insert(bounds.end(), {radii[k] - step / 2, radii[k] + step / 2});
  }
  LOCALMASS_ASSIGN_OR_RETURN(
      const std::vector<Share> shares,
      SharesBelow(LazyDistances(draws, center, norm), bounds, work));
  CountedBalls balls{ReportShares(radii, shares, work),
                     shares[0].tail_effective_draws};
  for (size_t i = 0; i < blurred.size(); ++i) {
    Estimate& mass = balls.masses[blurred[i]].log_mass;
    const Share* inner = &shares[radii.size() + 2 * i];
    mass.lower = std::min(mass.lower, inner[0].LogMass().lower);
    mass.upper = std::max(mass.upper, inner[1].LogMass().upper);
  }
  return balls;
}

absl::StatusOr<BallMasses> DrawsBallMass(const Measure& draws,
                                         const Balls& balls, Work& work) {
  const DrawsNode& node = *As<DrawsNode>(draws);
  LOCALMASS_ASSIGN_OR_RETURN(const std::vector<double> radii,
                             RadiiOfDraws(draws, balls, work));
  LOCALMASS_ASSIGN_OR_RETURN(
      CountedBalls counted,
      CountBalls(node, Broadcast(balls.center), balls.norm, radii, work));
  WarnOfSample(*node.sample, work);
  return BallMasses{
      .masses = std::move(counted.masses),
      .method =
          "counts of draws, with Clopper-Pearson intervals at their "
          "effective size"};
}

}  // namespace localmass::core
