// Reads the Mass Index from masses at finite radii. The tests run in order, and
// a curve that passes none of them is undetermined.

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <optional>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/exec/input_checks.h"
#include "core/exec/status_macros.h"
#include "core/exec/work.h"
#include "core/index/curve_fit.h"
#include "core/index/regimes.h"
#include "core/numerics/log_math.h"
#include "localmass/core/mass_index.h"

namespace localmass::core {
namespace {

using CurvePoints = absl::Span<const CurvePoint>;

constexpr size_t kFewestPoints = 4;
constexpr size_t kFewestForCurvature = 6;
// A fit takes every so many points of a longer curve.
constexpr size_t kMostFittedPoints = 400;
constexpr double kLargestLogarithm = 1e100;

// The points in order of depth, each radius once.
absl::StatusOr<std::vector<CurvePoint>> ReadCurve(const MassCurve& curve) {
  if (curve.dimension < 1) {
    return BadValue("curve.dimension", static_cast<double>(curve.dimension),
                    "be at least 1");
  }
  const std::vector<double>& radii = curve.log_radii;
  const std::vector<double>& masses = curve.log_masses;
  if (radii.empty() || masses.size() != radii.size()) {
    return absl::InvalidArgumentError(
        absl::StrCat("curve.log_masses has ", masses.size(),
                     " values and curve.log_radii has ", radii.size(),
                     "; they must have the same number, and at least one"));
  }
  for (size_t i = 0; i < radii.size(); ++i) {
    if (!(std::abs(radii[i]) <= kLargestLogarithm)) {
      return BadValue(ElementName("curve.log_radii", i), radii[i],
                      "be finite, and within +-1e100");
    }
    if (!(masses[i] <= 0 &&
          (masses[i] >= -kLargestLogarithm || masses[i] == kLogZero))) {
      return BadValue(ElementName("curve.log_masses", i), masses[i],
                      "lie between -1e100 and 0, or be -Infinity");
    }
  }
  std::vector<size_t> order(radii.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](size_t i) { return radii[i]; });
  std::vector<CurvePoint> points = {{-radii[order[0]], -masses[order[0]]}};
  for (size_t k = 1; k < order.size(); ++k) {
    const size_t i = order[k];
    const size_t before = order[k - 1];
    const bool repeated = radii[i] == radii[before];
    // Computed masses on a plateau may differ in their last digits.
    if (masses[i] > masses[before] * (1 - 1e-9) ||
        (repeated && masses[i] < masses[before] * (1 + 1e-9))) {
      return BadValue(
          ElementName("curve.log_masses", i), masses[i],
          absl::StrCat(repeated ? "equal " : "not exceed ",
                       ElementName("log_masses", before), ", which is ",
                       ExactText(masses[before]), ", as its ball is ",
                       repeated ? "the same" : "smaller"));
    }
    if (!repeated) points.push_back({-radii[i], -masses[i]});
  }
  return points;
}

// The last `share` of the points, but enough of them to fit.
CurvePoints Deepest(CurvePoints points, double share) {
  const auto count =
      static_cast<size_t>(share * static_cast<double>(points.size()));
  return points.last(
      std::min(points.size(), std::max(count, kFewestForCurvature)));
}

double SlopeBetween(const CurvePoint& a, const CurvePoint& b) {
  return (b.fall - a.fall) / (b.depth - a.depth);
}

double Ratio(const CurvePoint& point) { return point.fall / point.depth; }

// Where log m / log r turns, by more than noise or a bounded factor explains.
std::vector<CurvePoint> TurningPoints(CurvePoints points) {
  std::vector<CurvePoint> turns;
  const CurvePoint* extreme = nullptr;
  double direction = 0;
  for (const CurvePoint& point : points) {
    if (point.depth < 1) continue;
    if (extreme == nullptr) extreme = &point;
    const double change = Ratio(point) - Ratio(*extreme);
    if (change * direction > 0) {
      extreme = &point;
    } else if (std::abs(change) > 0.01 * Ratio(*extreme) &&
               std::abs(change) * point.depth > 1) {
      if (direction != 0) turns.push_back(*extreme);
      direction = std::copysign(1, change);
      extreme = &point;
    }
  }
  return turns;
}

bool ReadOscillation(CurvePoints points, MassIndex& index) {
  const std::vector<CurvePoint> turns = TurningPoints(points);
  if (turns.size() < 3) return false;
  const auto swing = [&](size_t i) {
    return std::abs(Ratio(turns[i]) - Ratio(turns[i - 1]));
  };
  // A bounded factor's swings shrink as 1 / depth. These must not.
  const size_t last = turns.size() - 1;
  size_t earlier = last - 1;
  while (earlier > 1 && turns[earlier].depth > turns[last].depth / 4) --earlier;
  const double deepening = turns[last].depth / turns[earlier].depth;
  if (deepening < 2 ||
      swing(last) * std::pow(deepening, 0.3) < swing(earlier) ||
      turns[last].depth * Square(deepening) < points.back().depth) {
    return false;
  }
  double least = kInfinity;
  double most = 0;
  for (const CurvePoint& point : points) {
    if (point.depth < turns[last - 2].depth) continue;
    least = std::min(least, Ratio(point));
    most = std::max(most, Ratio(point));
  }
  const auto dimension = static_cast<double>(index.dimension);
  index.regime = Regime::kOscillating;
  index.upper_power_index = dimension / least;
  index.lower_power_index = dimension / most;
  index.derivation.push_back(absl::StrCat(
      "log m / log r turns ", turns.size(), " times and still swings between ",
      least, " and ", most, ", so there is no power index. The upper index is ",
      *index.upper_power_index, " and the lower is ", *index.lower_power_index,
      "."));
  return true;
}

// The slopes over three consecutive stretches, and the depths of their middles.
struct Trend {
  explicit Trend(CurvePoints points) {
    for (size_t i = 0; i < 3; ++i) {
      const CurvePoint& from = points[i * (points.size() - 1) / 3];
      const CurvePoint& to = points[(i + 1) * (points.size() - 1) / 3];
      slopes[i] = std::max(SlopeBetween(from, to), 0.0);
      depths[i] = (from.depth + to.depth) / 2;
    }
  }

  std::array<double, 3> slopes;
  std::array<double, 3> depths;
};

bool ReadPlateau(CurvePoints points, MassIndex& index) {
  const auto [slopes, depths] = Trend(points);
  const double fall = points.back().fall;
  // At mass 1, the balls may simply be larger than the whole measure.
  if (fall < 0.01 && slopes[2] > 0) return false;
  double left_to_fall = 0;
  if (slopes[2] * (depths[2] - depths[1]) > 1e-9 * fall) {
    // Slopes that die out geometrically have a finite sum.
    const double early =
        std::log(slopes[0] / slopes[1]) / (depths[1] - depths[0]);
    const double late =
        std::log(slopes[1] / slopes[2]) / (depths[2] - depths[1]);
    if (!(slopes[2] < 0.3 * slopes[0] && early > 0 && late > 0.95 * early))
      return false;
    left_to_fall =
        slopes[2] / late * std::exp(-late * (points.back().depth - depths[2]));
  }
  index.atom_mass = {std::exp(-fall - left_to_fall),
                     std::exp(-fall - 2 * left_to_fall), std::exp(-fall)};
  index.derivation.push_back(absl::StrCat(
      "The mass levels off near ", index.atom_mass->value, ", as at an atom."));
  ConcludeDegenerate(Regime::kAtom, index);
  return true;
}

bool ReadSteepening(CurvePoints points, MassIndex& index) {
  const auto [slopes, depths] = Trend(points);
  // Slopes that rise evenly with log(depth) have no bound. Near the top of the
  // curve, any measure's slopes rise.
  const double origin = std::min(depths[0] - 1, 0.0);
  const auto rise = [&, &slopes = slopes, &depths = depths](size_t i) {
    return (slopes[i + 1] - slopes[i]) /
           std::log((depths[i + 1] - origin) / (depths[i] - origin));
  };
  // A smooth density's slopes rise to the dimension, as the ball passes below
  // one of its scales after another.
  if (slopes[2] <= static_cast<double>(index.dimension)) return false;
  // A rise that only begins at the end may be a step to another power.
  const bool sustained = rise(1) < 20 * rise(0) || slopes[1] > 2 * slopes[0];
  if (!(points[0].fall > 2 && slopes[2] > 1.15 * slopes[0] && rise(0) > 0 &&
        rise(1) > 0.95 * rise(0) && sustained)) {
    return false;
  }
  // A kink between two powers also steepens, but then stays straight.
  const size_t n = points.size();
  if (SlopeBetween(points[n - 2], points[n - 1]) <= slopes[2] * (1 - 1e-9))
    return false;
  index.derivation.push_back(absl::StrCat("The slopes rise from ", slopes[0],
                                          " to ", slopes[2],
                                          " with no sign of a limit."));
  ConcludeDegenerate(Regime::kSuperPolynomial, index);
  return true;
}

// The simplest model that the points do not reject. The others that fit about
// as well widen its errors.
CurveFit ChooseFit(CurvePoints points) {
  CurveFit best = FitCurve(points, CurveModel::kPower);
  const double rounding = 64 * kEpsilon * std::max(1.0, points.back().fall);
  if (best.residual <= rounding) return best;
  if (points.size() < kFewestForCurvature) {
    const Trend trend(points);
    best.exponent_error += std::abs(trend.slopes[2] - trend.slopes[0]);
    best.log_exponent_error = kInfinity;
    return best;
  }
  const std::array<CurveFit, 2> curved = {
      FitCurve(points, CurveModel::kLogFactor),
      FitCurve(points, CurveModel::kTransient)};
  const CurveFit& better =
      *std::ranges::min_element(curved, {}, &CurveFit::residual);
  if (better.residual < best.residual / 2) best = better;
  for (const CurveFit& rival : curved) {
    if (rival.residual > 3 * best.residual + rounding) continue;
    best.exponent_error =
        std::max({best.exponent_error, rival.exponent_error,
                  std::abs(rival.exponent - best.exponent) / 2});
    best.log_exponent_error =
        std::max({best.log_exponent_error, rival.log_exponent_error,
                  std::abs(rival.log_exponent - best.log_exponent) / 2});
  }
  return best;
}

bool ReadFit(CurvePoints points, MassIndex& index) {
  const CurvePoints window = Deepest(points, 0.5);
  const CurveFit fit = ChooseFit(window);
  // Fits over other depths show how far the curve still is from its limit.
  double exponent_drift = 0;
  double log_drift = 0;
  for (const double share : {0.3, 0.7}) {
    const CurveFit other = ChooseFit(Deepest(points, share));
    exponent_drift =
        std::max(exponent_drift, std::abs(other.exponent - fit.exponent));
    log_drift =
        std::max(log_drift, std::abs(other.log_exponent - fit.log_exponent));
  }
  const double slope = Trend(window).slopes[2];
  const double a = fit.exponent;
  const double b = fit.log_exponent;
  const double a_doubt =
      2 * (fit.exponent_error + exponent_drift) + 1e-12 * slope;
  const double b_doubt =
      2 * (fit.log_exponent_error + log_drift) + 1e-9 * std::abs(b);
  index.derivation.push_back(absl::StrCat(
      "Fitting m = C r^a (log 1/r)^b to the ", window.size(),
      " smallest radii gives a = ", a, " +- ", a_doubt, " and b = ", b, " +- ",
      b_doubt,
      ", where the errors include the drift between windows of radii."));
  if (std::abs(a) + a_doubt < 0.05 * slope && b + b_doubt < 0) {
    ConcludeDegenerate(Regime::kSubPolynomial, index);
    return true;
  }
  // A limit far from the slopes that were seen is a guess.
  if (!(a_doubt < 0.25 * a && slope > a / 2 && slope < 20 * a)) return false;
  ConcludePowerLaw({a, a - a_doubt, a + a_doubt},
                   b_doubt < 0.5
                       ? std::optional(Estimate{b, b - b_doubt, b + b_doubt})
                       : std::nullopt,
                   index);
  return true;
}

// Noise, as in counts of draws, hides any curvature. Only a line can be fitted.
bool ReadNoisyLine(CurvePoints points, MassIndex& index) {
  const CurvePoints window = Deepest(points, 0.7);
  size_t reversals = 0;
  double bend = 0;
  for (size_t i = 2; i < window.size(); ++i) {
    const double next = SlopeBetween(window[i - 1], window[i]) -
                        SlopeBetween(window[i - 2], window[i - 1]);
    if (next * bend < -1e-12) ++reversals;
    bend = next;
  }
  if (reversals < std::max<size_t>(3, window.size() / 4)) return false;
  const CurveFit fit = FitCurve(window, CurveModel::kPower);
  double drift = 0;
  for (const CurvePoints half : {window.first(window.size() / 2 + 1),
                                 window.last(window.size() / 2 + 1)}) {
    const CurveFit other = FitCurve(half, CurveModel::kPower);
    drift = std::max(
        drift, std::abs(other.exponent - fit.exponent) + other.exponent_error);
  }
  const double a = fit.exponent;
  const double doubt = 2 * (fit.exponent_error + drift);
  if (!(doubt < 0.25 * a)) return false;
  index.derivation = {absl::StrCat("The curve is noisy. A line through its ",
                                   window.size(), " smallest radii has slope ",
                                   a, " +- ", doubt, ".")};
  index.warnings.push_back(
      {"CURVE_NOISY",
       "Noise hides any logarithmic factor, so the interval assumes none. A "
       "log index of b would make the exponent too small by about b / log(1 / "
       "r)."});
  ConcludePowerLaw({a, a - doubt, a + doubt}, std::nullopt, index);
  return true;
}

std::vector<CurvePoint> Thinned(CurvePoints points) {
  const size_t stride =
      (points.size() + kMostFittedPoints - 1) / kMostFittedPoints;
  std::vector<CurvePoint> kept;
  for (size_t i = (points.size() - 1) % stride; i < points.size();
       i += stride) {
    kept.push_back(points[i]);
  }
  return kept;
}

}  // namespace

absl::StatusOr<MassIndex> EstimateMassIndex(const MassCurve& curve,
                                            const Context& context) {
  LOCALMASS_RETURN_IF_ERROR(CheckContext(context));
  LOCALMASS_RETURN_IF_ERROR(
      Work(context).Spend(10 * static_cast<double>(curve.log_radii.size())));
  LOCALMASS_ASSIGN_OR_RETURN(const std::vector<CurvePoint> points,
                             ReadCurve(curve));
  MassIndex index{.basis = Basis::kNumerical, .dimension = curve.dimension};
  if (std::isinf(points.back().fall)) {
    index.derivation.emplace_back("The smallest ball has no mass.");
    ConcludeDegenerate(Regime::kHole, index);
    return index;
  }
  const bool enough = points.size() >= kFewestPoints;
  if (enough) {
    const std::vector<CurvePoint> fitted = Thinned(points);
    const CurvePoints deepest = Deepest(fitted, 0.5);
    if (ReadOscillation(points, index) || ReadPlateau(deepest, index) ||
        ReadSteepening(deepest, index) || ReadFit(fitted, index) ||
        ReadNoisyLine(fitted, index)) {
      return index;
    }
  }
  index.derivation.emplace_back("The curve does not settle the index.");
  index.warnings.push_back(
      {"CURVE_UNSETTLED",
       enough ? "The slopes have not settled; add smaller radii."
              : "A curve needs at least four radii to show how its slopes "
                "settle."});
  return index;
}

}  // namespace localmass::core
