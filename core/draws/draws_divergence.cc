#include "core/draws/draws_divergence.h"

#include <algorithm>
#include <cmath>

#include "core/divergence/bounds.h"
#include "core/draws/cells.h"
#include "core/draws/draws_limits.h"
#include "core/draws/draws_mass.h"
#include "core/exec/status_macros.h"
#include "core/mass/mass_methods.h"
#include "core/sample/rounding.h"

namespace localmass::core {
namespace {

struct SideMasses {
  std::vector<BallMass> balls;
  double effective_draws = kInfinity;
};

absl::StatusOr<SideMasses> MassesOf(const Measure& measure, Broadcast center,
                                    Norm norm, absl::Span<const double> radii,
                                    Work& work) {
  SideMasses side;
  if (const auto* node = As<DrawsNode>(measure)) {
    LOCALMASS_ASSIGN_OR_RETURN(CountedBalls counted,
                               CountBalls(*node, center, norm, radii, work));
    return SideMasses{std::move(counted.masses), counted.tail_effective_draws};
  }
  LOCALMASS_ASSIGN_OR_RETURN(
      const LogMasses masses,
      MassSolver(radii, norm, work).Solve(measure, center));
  LOCALMASS_ASSIGN_OR_RETURN(side.balls, ReportMasses(radii, masses, work));
  return side;
}

// The bounds follow from the divergence of the ball as one cell, so the error
// is widened until it covers that one's sampling error too.
DirectedReKl BoundsFromCells(Divergence divergence, const Estimate& base,
                             const Estimate& other, double alpha) {
  double log_upper =
      std::max({divergence.total.LogUpper(),
                ReKlIntegrand({base.lower}, {other.upper}, alpha).Log(),
                ReKlIntegrand({base.upper}, {other.lower}, alpha).Log()});
  const std::optional<Estimate> ratio = LogRatioOfEstimates(base, other);
  if (ratio && base.value > kLogZero) {
    for (const double end : {ratio->lower, ratio->upper}) {
      log_upper = std::max(
          log_upper,
          end == kInfinity
              ? end
              : ReKlIntegrand({base.value}, {base.value + end}, alpha).Log());
    }
  }
  const double log_value = divergence.total.Log();
  if (log_upper > kLogZero && log_value < kInfinity) {
    // In the value's own unit, since the upper end may be far larger.
    const double unit =
        log_value > kLogZero ? log_value : std::min(log_upper, 0.0);
    divergence.total = {.log_scale = unit, .value = std::exp(log_value - unit)};
    divergence.total.error =
        std::exp(log_upper - unit) - divergence.total.value;
  }
  DirectedReKl bounds = BoundsFrom(divergence, {.value = base.value}, alpha);
  bounds.from_cells = true;
  return bounds;
}

}  // namespace

absl::StatusOr<ReKlBounds> DrawsReKlBounds(const Measure& p, const Measure& q,
                                           const Balls& balls, double alpha,
                                           Work& work) {
  const Broadcast center(balls.center);
  LOCALMASS_ASSIGN_OR_RETURN(
      const std::vector<double> radii,
      RadiiOfDraws(As<DrawsNode>(p) ? p : q, balls, work));
  LOCALMASS_ASSIGN_OR_RETURN(const SideMasses target,
                             MassesOf(p, center, balls.norm, radii, work));
  LOCALMASS_ASSIGN_OR_RETURN(const SideMasses approximation,
                             MassesOf(q, center, balls.norm, radii, work));
  ReKlBounds answer{
      .method = "counts of draws; the divergence of cells within each ball"};
  LOCALMASS_ASSIGN_OR_RETURN(
      const bool atom, EstimateLimits(p, q, center, balls.norm, answer, work));
  // Cells between rounded values would look empty. An atom must stay whole.
  const auto smooth = [&](const Measure& measure) -> absl::StatusOr<Measure> {
    return atom ? measure : WithoutRounding(measure, work);
  };
  LOCALMASS_ASSIGN_OR_RETURN(const Measure smooth_p, smooth(p));
  LOCALMASS_ASSIGN_OR_RETURN(const Measure smooth_q, smooth(q));
  LOCALMASS_ASSIGN_OR_RETURN(
      const std::vector<BothWays> divergences,
      CellDivergences({.p = {smooth_p, target.effective_draws},
                       .q = {smooth_q, approximation.effective_draws},
                       .center = center,
                       .norm = balls.norm,
                       .alpha = alpha,
                       .center_is_cell = atom},
                      radii, work));
  for (size_t k = 0; k < radii.size(); ++k) {
    LOCALMASS_RETURN_IF_ERROR(work.Spend(200));
    const Estimate& log_p = target.balls[k].log_mass;
    const Estimate& log_q = approximation.balls[k].log_mass;
    answer.balls.push_back(
        {.radius = radii[k],
         .target = target.balls[k],
         .approximation = approximation.balls[k],
         .approximation_to_target =
             BoundsFromCells(divergences[k].forward, log_p, log_q, alpha),
         .target_to_approximation =
             BoundsFromCells(divergences[k].reverse, log_q, log_p, alpha),
         .log_mass_ratio = LogRatioOfEstimates(log_p, log_q)});
  }
  return answer;
}

}  // namespace localmass::core
