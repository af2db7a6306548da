#include "core/null_draws/density_at_null.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>
#include <vector>

#include "core/draws/batches.h"
#include "core/draws/intervals.h"
#include "core/draws/share.h"
#include "core/exec/status_macros.h"
#include "core/null_draws/local_likelihood.h"
#include "core/numerics/log_math.h"

namespace localmass::core {
namespace {

// These counts are of effective draws.
constexpr double kFewestOnEachSide = 4;
constexpr double kFewestInFit = 12;
constexpr double kFewestInEdgeFit = 30;
constexpr double kFewestInInnerHalf = 2;

// These are limits on deviances. Every smaller window is tested, so that test
// is the lenient one.
constexpr double kMostInnerDeviance = 13;
constexpr double kMostGainOfRicherFit = 6;
constexpr double kMostGainOfPower = 10;
// A density that is falsely taken for infinite costs the whole answer. One that
// is falsely taken for 0 still gets a bound.
constexpr double kLeastGainOfPole = 20;
constexpr double kLeastGainOfPoleAtPeak = 8;
constexpr double kLeastGainOfZero = 10;
constexpr double kLeastGainOfZeroAtEdge = 3;
constexpr double kLeastGainOverPower = 11;

constexpr double kLargestLogError = 0.75;
// At an edge, of the density at the null over its mean in the window. A lower
// one marks a tail, where the fit would extrapolate.
constexpr double kLeastEdgeLevel = 0.5;
// Under 0.05, which leaves room for the bias that the tests miss.
constexpr double kRiskOfFit = 0.03;
constexpr int64_t kBatchesOfFit = 512;
constexpr double kCostOfWindow = 5000;

// A radius around the null, and the effective size of the whole sample as the
// draws within that radius show it.
struct Rung {
  double radius = 0;
  double effective_draws = 0;
};

// Falling radii, whose shares of the draws fall by a constant factor.
absl::StatusOr<std::vector<Rung>> RungsOf(const Series& offsets,
                                          const SortedDraws& signed_offsets,
                                          double largest_share, Work& work) {
  Series distances = offsets;
  for (double& x : distances.values) x = std::abs(x);
  const SortedDraws sorted = signed_offsets.Folded();
  std::vector<double> radii;
  for (int step = 0;; ++step) {
    const double share = largest_share * std::pow(std::numbers::sqrt2, -step);
    if (share * static_cast<double>(sorted.size()) < 1) break;
    const double radius = sorted.Quantile(share);
    if (radius > 0 && (radii.empty() || radius < radii.back()))
      radii.push_back(radius);
  }
  LOCALMASS_ASSIGN_OR_RETURN(const std::vector<Share> shares,
                             SharesBelow(distances.View(), radii, work));
  // An estimate of the effective size can pass the number of draws by chance.
  const auto most = static_cast<double>(offsets.size());
  std::vector<Rung> rungs;
  rungs.reserve(radii.size());
  for (size_t k = 0; k < radii.size(); ++k)
    rungs.push_back({radii[k], std::min(shares[k].effective_draws, most)});
  return rungs;
}

// Whether the fit gives each smaller window about the draws that it has. This
// finds a spike or a gap at the null.
bool FitsInnerWindows(const LocalLikelihood& fit, const NullWindow& window,
                      const SortedDraws& sorted, absl::Span<const Rung> inner) {
  return std::ranges::all_of(inner, [&](const Rung& rung) {
    const double below = std::min(window.below, rung.radius);
    const double above = std::min(window.above, rung.radius);
    const double seen =
        sorted.ShareBetween(-below, 0) + sorted.ShareBetween(0, above);
    const double fitted = fit.ShareTo(-below / window.radius) +
                          fit.ShareTo(above / window.radius);
    const double deviance =
        2 * (fitted - seen + (seen > 0 ? seen * std::log(seen / fitted) : 0));
    return deviance * rung.effective_draws <= kMostInnerDeviance;
  });
}

// A chain's slow drift moves a window's count more than its shape, so a fit
// takes the effective size of a smaller window.
double EffectiveDrawsOfFit(absl::Span<const Rung> rungs) {
  return rungs[std::min<size_t>(3, rungs.size() - 1)].effective_draws;
}

// Whether the draws are much denser near the null than between their quartiles.
bool PeaksAtNull(const SortedDraws& sorted, absl::Span<const Rung> rungs) {
  constexpr double kShareOfPeak = 0.04;
  constexpr double kLeastHeight = 1.5;  // Laplace's law has 1.39.
  const double quartiles = sorted.Quantile(0.75) - sorted.Quantile(0.25);
  for (const Rung& rung : rungs) {
    const double share = sorted.ShareBetween(-rung.radius, rung.radius);
    if (share <= kShareOfPeak)
      return share * quartiles > kLeastHeight * rung.radius;
  }
  return false;
}

// The fits of one window. A smooth density bends with u^2, and one with a kink
// at the null, as under a Laplace prior, with |u|. On one side alone |u| is
// linear, so there the second fit is the straight one.
struct WindowFits {
  NullWindow window;
  double effective_draws = 0;
  std::optional<LocalLikelihood> smooth;
  std::optional<LocalLikelihood> kinked;
  bool describes = false;  // Whether either fit passes the tests.
  // A fit with a factor |u|^a, where that is clearly the better one.
  std::optional<LocalLikelihood> power;
};

WindowFits FitWindow(const SortedDraws& sorted, absl::Span<const Rung> rungs,
                     bool use_below, bool use_above) {
  using enum LocalTerm;
  const bool at_edge = !use_below || !use_above;
  WindowFits fits{NullWindow(sorted, rungs[0].radius, use_below, use_above),
                  EffectiveDrawsOfFit(rungs)};
  const NullWindow& window = fits.window;
  const auto fit = [&](std::vector<LocalTerm> terms) {
    if (at_edge) std::erase(terms, kAbsolute);
    return LocalLikelihood::Fit(window, std::move(terms));
  };
  fits.smooth = fit({kOne, kLinear, kSquare});
  fits.kinked = fit({kOne, kLinear, kAbsolute});
  const auto richer = fit({kOne, kLinear, kSquare, kAbsolute, kCube});
  const bool peaks = PeaksAtNull(sorted, rungs);
  const auto power =
      at_edge ? fit({kOne, kLinear, kLogAbsolute})
      : peaks ? fit({kOne, kLinear, kSquare, kAbsolute, kLogAbsolute})
              : fit({kOne, kLinear, kSquare, kLogAbsolute});
  if (!fits.smooth || !fits.kinked || !richer || !power) return fits;

  const auto gain = [&](const LocalLikelihood& from,
                        const LocalLikelihood& to) {
    return 2 * fits.effective_draws *
           (to.log_likelihood() - from.log_likelihood());
  };
  const auto fits_inner = [&](const LocalLikelihood& candidate) {
    return FitsInnerWindows(candidate, window, sorted, rungs.subspan(1));
  };
  const auto passes = [&](const LocalLikelihood& candidate) {
    return gain(candidate, *richer) <= kMostGainOfRicherFit &&
           gain(candidate, *power) <= kMostGainOfPower && fits_inner(candidate);
  };
  const double least_gain =
      power->last_coefficient() < 0
          ? (peaks ? kLeastGainOfPoleAtPeak : kLeastGainOfPole)
      : peaks   ? kInfinity
      : at_edge ? kLeastGainOfZeroAtEdge
                : kLeastGainOfZero;
  if (std::min(gain(*fits.smooth, *power), gain(*fits.kinked, *power)) >
          least_gain &&
      gain(*richer, *power) > 0 && fits_inner(*power)) {
    fits.power = power;
  } else {
    fits.describes = passes(*fits.smooth) || passes(*fits.kinked);
  }
  return fits;
}

// Whether the smooth fit of a window is clearly better there than the power of
// a wider window. A narrow spike passes for a pole until a window is inside it.
bool RulesOutPower(const WindowFits& fits, const WindowFits& wider) {
  const double scale = fits.window.radius / wider.window.radius;
  double log_likelihood = 0;
  for (const NullWindow::Cell& cell : fits.window.cells) {
    const double log_density =
        wider.power->LogDensityAt(cell.middle * scale) + std::log(scale);
    log_likelihood +=
        cell.share * log_density - cell.width * std::exp(log_density);
  }
  return 2 * fits.effective_draws *
             (fits.smooth->log_likelihood() - log_likelihood) >
         kLeastGainOverPower;
}

// The interval takes the larger of the model's variance and the chains'.
Estimate LogDensityOf(const LocalLikelihood& fit, const NullWindow& window,
                      const Series& offsets, double effective_draws) {
  const Batches batches(*offsets.sample, kBatchesOfFit);
  std::vector<double> residuals(batches.size());
  for (int64_t batch = 0; batch < batches.size(); ++batch) {
    for (int64_t i = batches.Begin(batch) * offsets.per_row;
         i < batches.End(batch) * offsets.per_row; ++i) {
      const double x = offsets.values[i];
      const double influence =
          window.Holds(x) ? fit.InfluenceAt(x / window.radius) : 0;
      residuals[batch] += offsets.Weight(i) * (influence - 1) /
                          static_cast<double>(offsets.size());
    }
  }
  const SumVariance chains = batches.VarianceOfSum(residuals);
  const double half_width = std::max(
      StudentQuantile(kInfinity, kRiskOfFit) *
          std::sqrt(std::max(fit.level_variance(), 0.0) / effective_draws),
      StudentQuantile(chains.freedom, kRiskOfFit) * std::sqrt(chains.value));
  const double value = fit.log_level() - std::log(window.radius);
  return {value, value - half_width, value + half_width};
}

// The better fit's value, with an interval that covers both fits' intervals.
Estimate CoverBothFits(const WindowFits& fits, const Series& offsets) {
  const Estimate smooth =
      LogDensityOf(*fits.smooth, fits.window, offsets, fits.effective_draws);
  const Estimate kinked =
      LogDensityOf(*fits.kinked, fits.window, offsets, fits.effective_draws);
  const bool has_kink =
      2 * fits.effective_draws *
          (fits.kinked->log_likelihood() - fits.smooth->log_likelihood()) >
      1;
  return {has_kink ? kinked.value : smooth.value,
          std::min(smooth.lower, kinked.lower),
          std::max(smooth.upper, kinked.upper)};
}

bool IsLevelAtEdge(const WindowFits& fits) {
  const NullWindow& window = fits.window;
  return std::exp(fits.smooth->log_level()) * (window.below + window.above) >=
         kLeastEdgeLevel * window.share * window.radius;
}

// Between two modes, a fit can rest wholly on the draws at its window's ends.
bool IsSupportedNearNull(const WindowFits& fits, const SortedDraws& sorted) {
  const double half = fits.window.radius / 2;
  return sorted.ShareBetween(-half, half) * fits.effective_draws >=
             kFewestInInnerHalf &&
         fits.smooth->level_variance() <=
             Square(kLargestLogError) * fits.effective_draws;
}

// The share of the draws in the widest window. It shrinks as the draws grow in
// number, so that the bias falls faster than the error. `tail` is the share on
// the null's lighter side.
double LargestShare(const SortedDraws& sorted, double tail,
                    double effective_draws, bool at_edge) {
  if (at_edge) return std::min(0.6, 2 * std::pow(effective_draws, -0.2));
  const double share = std::min(
      0.7, 14 * std::pow(tail * effective_draws, 0.7) / effective_draws);
  if (tail > 0.05) return share;
  // A heavy tail is far from log-quadratic over a window that nears the bulk.
  const double reach = 0.6 * std::abs(sorted.Quantile(0.5));
  return std::min(share, sorted.ShareBetween(-reach, reach));
}

}  // namespace

absl::StatusOr<DensityAtNull> EstimateDensityAtNull(const Series& offsets,
                                                    const SortedDraws& sorted,
                                                    double least_radius,
                                                    Work& work) {
  LOCALMASS_ASSIGN_OR_RETURN(const std::vector<Share> sides,
                             SharesBelow(offsets.View(), {0.0}, work));
  const double below = sorted.ShareBelow(0);
  const double above = 1 - sorted.ShareUpTo(0);
  const double tail = std::min(below, above);
  const double size = sides[0].effective_draws;
  const bool at_edge = tail * size < kFewestOnEachSide;
  LOCALMASS_ASSIGN_OR_RETURN(
      const std::vector<Rung> rungs,
      RungsOf(offsets, sorted, LargestShare(sorted, tail, size, at_edge),
              work));

  std::optional<WindowFits> with_power;  // The narrowest such window so far.
  bool last_failed = false;
  for (size_t k = 0; k < rungs.size() && rungs[k].radius >= least_radius; ++k) {
    LOCALMASS_RETURN_IF_ERROR(work.Spend(kCostOfWindow));
    const WindowFits fits =
        FitWindow(sorted, absl::MakeConstSpan(rungs).subspan(k),
                  !at_edge || below > above, !at_edge || below <= above);
    if (fits.window.share * fits.effective_draws <
        (at_edge ? kFewestInEdgeFit : kFewestInFit)) {
      break;
    }
    if (fits.power) with_power = fits;
    // The first window that passes may only just pass, with a bias as large as
    // its error, so the next one serves.
    if (std::exchange(last_failed, !fits.describes) || !fits.describes)
      continue;
    if (with_power && !RulesOutPower(fits, *with_power)) continue;
    with_power.reset();
    if (at_edge && !IsLevelAtEdge(fits)) continue;
    if (!IsSupportedNearNull(fits, sorted)) break;
    LOCALMASS_RETURN_IF_ERROR(work.Spend(static_cast<double>(offsets.size())));
    return DensityAtNull{
        .log_density = CoverBothFits(fits, offsets),
        .reach = std::min(fits.window.below, fits.window.above)};
  }
  return DensityAtNull{
      .is_peak = (!at_edge && PeaksAtNull(sorted, rungs)) ||
                 (with_power && with_power->power->last_coefficient() < 0)};
}

}  // namespace localmass::core
