#include "core/draws/center.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_format.h"
#include "core/draws/exponent.h"
#include "core/draws/share.h"
#include "core/draws/ties.h"
#include "core/draws/whitening.h"
#include "core/exec/status_macros.h"
#include "core/index/regimes.h"
#include "core/numerics/special_functions.h"
#include "core/sample/rounding.h"

namespace localmass::core {
namespace {

// Beyond this, no feasible number of draws comes near a point.
constexpr int64_t kMostDimensions = 32;
constexpr double kFewestInWindow = 20;
// A power must be seen over at least this factor of radii.
constexpr double kLeastSpan = 2.5;
// A far tail looks like a high power, until draws come this close.
constexpr double kLeastSpanOfThin = 50;
constexpr double kWidestInterval = 2.2;  // upper / lower
constexpr int64_t kBatches = 256;

CenterReading Undetermined(int64_t dimension, const std::string& reason,
                           Work& work) {
  work.Warn("DRAWS_UNSETTLED", reason);
  return {{.basis = Basis::kStatistical,
           .dimension = dimension,
           .derivation = {reason, "The draws do not settle the index."}}};
}

absl::StatusOr<CenterReading> ReadAtom(Series offsets, int64_t dimension,
                                       Work& work) {
  for (double& offset : offsets.values) offset = offset == 0 ? 0 : 1;
  LOCALMASS_ASSIGN_OR_RETURN(const std::vector<Share> shares,
                             SharesBelow(offsets.View(), {0.5}, work));
  const Estimate log_mass = shares[0].LogMass();
  MassIndex index{.basis = Basis::kStatistical, .dimension = dimension};
  index.atom_mass = {std::exp(log_mass.value), std::exp(log_mass.lower),
                     std::exp(log_mass.upper)};
  index.derivation.push_back(absl::StrFormat(
      "%d of %d draws equal the point. Neither a sampler's repeats nor "
      "rounding explains that, so the point is an atom.",
      shares[0].draws_inside, shares[0].draws));
  ConcludeDegenerate(Regime::kAtom, index);
  return CenterReading{index};
}

bool IsSettled(const Estimate& exponent, double span, int64_t dimension) {
  const bool thin = exponent.lower > static_cast<double>(dimension);
  return exponent.upper <= kWidestInterval * exponent.lower &&
         span >= (thin ? kLeastSpanOfThin : kLeastSpan);
}

// Over the radii that draws reach, r^m log(1 / r)^b passes for a lower power.
void WarnOfLogFactor(const Estimate& exponent, const Window& window,
                     int64_t dimension, Work& work) {
  const double whole = std::ceil(exponent.lower);
  if (whole <= exponent.upper || whole > static_cast<double>(dimension)) return;
  const double depth =
      1 + window.means[0] - std::log(window.share) / exponent.value;
  if ((whole - exponent.upper) * depth > 2 * static_cast<double>(dimension))
    return;
  work.Warn(
      "LOG_FACTOR_POSSIBLE",
      absl::StrFormat(
          "Draws cannot tell r^%.2f from r^%g times a power of log(1 / r), "
          "as at a horseshoe's pole. The interval assumes no such factor.",
          exponent.value, whole));
}

// Whether draws lie on both sides of the point in every coordinate.
bool Surround(const DrawsNode& draws, Broadcast center) {
  const Matrix& matrix = draws.sample->values;
  for (size_t j = 0; j < draws.columns.size(); ++j) {
    bool below = false;
    bool above = false;
    for (int64_t row = 0; row < matrix.rows && !(below && above); ++row) {
      const double x = matrix.values[row * matrix.columns + draws.columns[j]];
      below |= x < center[static_cast<int64_t>(j)];
      above |= x > center[static_cast<int64_t>(j)];
    }
    if (!(below && above)) return false;
  }
  return true;
}

// Draws that rounding put on the point get a distance within the first step.
void MakePositive(Series& distances) {
  double step = kInfinity;
  for (double& t : distances.values) {
    t = std::abs(t);
    if (t > 0) step = std::min(step, t);
  }
  std::ranges::replace(distances.values, 0.0, std::max(step / 5, 1e-320));
}

}  // namespace

absl::StatusOr<CenterReading> ReadCenter(const Measure& draws, Broadcast center,
                                         Work& work) {
  const DrawsNode& node = *As<DrawsNode>(draws);
  const int64_t dimension = draws.dimension();
  WarnOfSample(*node.sample, work);
  const auto offsets_of = [&](const DrawsNode& source) {
    return dimension == 1 ? Offsets(source, center[0], work)
                          : Distances(source, center, Norm::kMaximum, work);
  };
  Whitened near;
  LOCALMASS_ASSIGN_OR_RETURN(near.distances, offsets_of(node));
  LOCALMASS_RETURN_IF_ERROR(
      work.Spend(static_cast<double>(near.distances.size())));
  const double step = RoundingNear(node, center).StepAt(0);
  Ties ties = FindTies(near.distances, step);
  if (ties.atom) return ReadAtom(std::move(near.distances), dimension, work);
  if (ties.hits == near.distances.size()) {
    return Undetermined(dimension,
                        step > 0 ? "Every draw equals the point, to the digits "
                                   "that were written."
                                 : "Every draw equals the point, as if the "
                                   "sampler never moved.",
                        work);
  }
  if (dimension > kMostDimensions) {
    return Undetermined(dimension,
                        "In over 32 dimensions, draws do not come near a "
                        "point. Ask about a marginal.",
                        work);
  }
  LOCALMASS_ASSIGN_OR_RETURN(const Measure smooth,
                             WithoutRounding(draws, work));
  const DrawsNode& smooth_node = *As<DrawsNode>(smooth);
  double unresolved = 0;
  if (smooth_node.sample != node.sample) {
    LOCALMASS_ASSIGN_OR_RETURN(near.distances, offsets_of(smooth_node));
    ties = FindTies(near.distances, 0);
    // Within so few steps, the draws are evenly spread by construction.
    unresolved = static_cast<double>(std::ranges::count_if(
        near.distances.values,
        [&](double x) { return std::abs(x) < kFewestStepsInRadius * step; }));
  }
  if (dimension > 1) {
    LOCALMASS_ASSIGN_OR_RETURN(near, Whiten(smooth_node, center, work));
  }
  MakePositive(near.distances);

  const Batches batches(*node.sample, kBatches);
  const double fewest =
      std::max(unresolved,
               kFewestInWindow * std::max(ties.multiplicity,
                                          2 * static_cast<double>(ties.hits)));
  LOCALMASS_ASSIGN_OR_RETURN(
      const std::vector<Window> windows,
      NestedWindows(near.distances, batches, fewest, work));
  if (windows.empty()) {
    if (fewest == unresolved) WarnOfRounding(step, work);
    return Undetermined(dimension,
                        "There are too few distinct draws to show how the mass "
                        "falls with the radius.",
                        work);
  }
  const Surroundings around{ties.multiplicity, !Surround(node, center)};
  const std::optional<ExponentFit> fit = FitExponent(windows, around);
  const double nearest = std::ranges::min(near.distances.values);
  if (!fit || !IsSettled(fit->exponent, windows[fit->window].radius / nearest,
                         dimension)) {
    return Undetermined(dimension,
                        "Too few draws come near the point to show how the "
                        "mass falls with the radius.",
                        work);
  }

  const Window& window = windows[fit->window];
  CenterReading reading{{.basis = Basis::kStatistical, .dimension = dimension}};
  reading.index.derivation.push_back(absl::StrFormat(
      "The nearest %.3g%% of the draws follow r^a times a smooth factor, with "
      "a = %.3f (95%% interval %.3f to %.3f). They say nothing of radii below "
      "the nearest draw.",
      100 * window.share, fit->exponent.value, fit->exponent.lower,
      fit->exponent.upper));
  ConcludePowerLaw(fit->exponent, std::nullopt, reading.index);
  WarnOfLogFactor(fit->exponent, window, dimension, work);

  // A density needs a = d. The wider interval seldom turns a real one away. At
  // a corner of the support, whitening would change the share of a ball inside
  // it.
  const auto d = static_cast<double>(dimension);
  const auto [a, lower, upper] = fit->exponent;
  if (d < a - 1.5 * (a - lower) || d > a + 1.5 * (upper - a) ||
      (dimension > 1 && around.at_edge)) {
    return reading;
  }
  reading.log_density = FitLogConstant(
      windows[fit->window - std::min<size_t>(fit->window, 1)], d, around);
  if (reading.log_density) {
    const double log_volume =
        d / 2 * kLogPi - LogGamma(d / 2 + 1) + near.log_determinant;
    auto& [value, low, high] = *reading.log_density;
    for (double* log : {&value, &low, &high}) *log -= log_volume;
  }
  return reading;
}

}  // namespace localmass::core
