// Let Z(t) be the integral over the ball of p^(1 - t) q^t. Then D(q || p) is
// alpha times the second divided difference of Z over 0, alpha and 1, and
// D(p || q) is the same with 1 - alpha in the middle. There are three forms of
// that difference, each dearer and less prone to cancel than the one before:
//
//   1. from the three masses;
//   2. with the slope over the shorter interval taken from Z' and Z'', for
//   alpha
//      near 0 or 1;
//   3. as an integral of Z'', which is not negative, for q near p.
//
// A ball goes on to the next form only while its error is too large.

#include "core/divergence/gaussian_divergence.h"

#include <algorithm>
#include <array>
#include <boost/math/quadrature/gauss.hpp>
#include <cmath>
#include <map>
#include <numbers>
#include <optional>
#include <utility>
#include <vector>

#include "core/divergence/gaussian_path.h"
#include "core/exec/status_macros.h"
#include "core/prepare/gaussian_spectrum.h"

namespace localmass::core {
namespace {

constexpr double kWantedError = 1e-10;
constexpr int kIntervals = 8;  // Between the nodes that Z'' is sampled at.

struct Rough {
  double value = 0;
  double error = kInfinity;
};

Rough Better(const Rough& a, const Rough& b) {
  return b.error < a.error ? b : a;
}

double ChebyshevNode(int i) {
  return Square(std::sin(std::numbers::pi / 2 * i / kIntervals));
}

// Weights for Z'' at every `stride`-th node. The divided difference is the
// integral of Z'' against the hat function that peaks at `middle`.
std::array<double, kIntervals + 1> HatWeights(double middle, int stride) {
  using Gauss = boost::math::quadrature::gauss<double, 7>;
  std::array<double, kIntervals + 1> weights = {};
  for (int i = 0; i <= kIntervals; i += stride) {
    const auto lagrange = [&](double t) {
      double product = 1;
      for (int j = 0; j <= kIntervals; j += stride) {
        if (j != i)
          product *=
              (t - ChebyshevNode(j)) / (ChebyshevNode(i) - ChebyshevNode(j));
      }
      return product;
    };
    weights[i] = Gauss::integrate(
        [&](double height) {
          return height * (middle * lagrange(height * middle) +
                           (1 - middle) * lagrange(1 - height * (1 - middle)));
        },
        0.0, 1.0);
  }
  return weights;
}

// What is known of Z for one ball.
class BallPath {
 public:
  void Set(double t, const PathPoint& point) { points_[t] = point; }

  // The divided difference over 0, `middle` and 1.
  Scaled Difference(double middle) const {
    if (LogUnit() == kLogZero) return {};
    const Rough early = Slope(0, middle);
    const Rough late = Slope(middle, 1);
    Rough best{late.value - early.value, late.error + early.error};
    if (points_.contains(ChebyshevNode(1)))
      best = Better(best, FromCurvature(middle));
    return {LogUnit(), std::max(best.value, 0.0), best.error};
  }

  // No form can be more accurate than the masses are.
  bool IsSettled(double middle) const {
    const LogValue& start = points_.at(0).log_mass;
    const LogValue& end = points_.at(1).log_mass;
    return Difference(middle).RelativeError() <=
           kWantedError + 20 * (start.value > end.value ? start : end).error;
  }

  // Whether log(q / p) is small enough for Z'' to be nearly a polynomial.
  bool IsClose() const {
    return points_.at(0).mean_square + points_.at(1).mean_square < 2;
  }

 private:
  double LogUnit() const {
    return std::max(points_.at(0).log_mass.value, points_.at(1).log_mass.value);
  }

  // Z or one of its derivatives.
  Rough Derivative(double t, int order) const {
    const PathPoint& point = points_.at(t);
    const Rough factor =
        order == 0   ? Rough{1, 0}
        : order == 1 ? Rough{point.mean, point.mean_error}
                     : Rough{point.mean_square, point.mean_square_error};
    // Z is convex, so only rounding can put it above both ends.
    const double mass =
        std::exp(std::min(point.log_mass.value - LogUnit(), 0.0));
    if (!(factor.error < kInfinity)) return {};
    const double doubt =
        point.log_mass.error + kEpsilon * (1 + std::abs(LogUnit()));
    return {mass * factor.value,
            mass * (factor.error + std::abs(factor.value) * doubt)};
  }

  Rough Slope(double from, double to) const {
    const double length = to - from;
    Rough secant;
    if (length > 0) {
      const Rough start = Derivative(from, 0);
      const Rough end = Derivative(to, 0);
      secant = {(end.value - start.value) / length,
                (end.error + start.error) / length};
    }
    // The trapezoid rule for Z', with its first correction.
    const std::array first = {Derivative(from, 1), Derivative(to, 1)};
    const std::array second = {Derivative(from, 2), Derivative(to, 2)};
    const double mean = (first[0].value + first[1].value) / 2;
    const double correction = length / 12 * (second[0].value - second[1].value);
    const double smallness =
        Square(length) *
        std::max(points_.at(from).mean_square, points_.at(to).mean_square);
    if (smallness > 1) return secant;
    double error = first[0].error + first[1].error;
    if (length > 0) {
      // The next term holds Z's fifth derivative. Even for a heavy tail of
      // log(q / p), that is within a factor of 720 of what its spread suggests.
      error += length * (second[0].error + second[1].error) +
               smallness * std::sqrt(smallness) * length *
                   std::abs(second[0].value + second[1].value);
    }
    return Better(secant, {mean + correction, error});
  }

  Rough FromCurvature(double middle) const {
    const auto fine = HatWeights(middle, 1);
    const auto coarse = HatWeights(middle, 2);
    Rough sum{0, 0};
    double coarse_sum = 0;
    for (int i = 0; i <= kIntervals; ++i) {
      const Rough curvature = Derivative(ChebyshevNode(i), 2);
      sum.value += fine[i] * curvature.value;
      sum.error += std::abs(fine[i]) * curvature.error;
      coarse_sum += coarse[i] * curvature.value;
    }
    sum.error += std::abs(sum.value - coarse_sum);
    return sum;
  }

  std::map<double, PathPoint> points_;
};

// Evaluates the path at each of `stops`, for the balls that `wanted` picks.
template <typename Predicate>
absl::Status SamplePath(const GaussianPath& path, std::vector<double> stops,
                        bool with_means, absl::Span<const double> radii,
                        Predicate wanted, std::vector<BallPath>& balls,
                        Work& work) {
  std::vector<BallPath*> chosen;
  std::vector<double> chosen_radii;
  for (size_t k = 0; k < balls.size(); ++k) {
    if (!wanted(balls[k])) continue;
    chosen.push_back(&balls[k]);
    chosen_radii.push_back(radii[k]);
  }
  if (chosen.empty()) return absl::OkStatus();
  std::ranges::sort(stops);
  stops.erase(std::unique(stops.begin(), stops.end()), stops.end());
  for (const double t : stops) {
    LOCALMASS_ASSIGN_OR_RETURN(const std::vector<PathPoint> points,
                               path.At(t, chosen_radii, with_means, work));
    for (size_t k = 0; k < chosen.size(); ++k) chosen[k]->Set(t, points[k]);
  }
  return absl::OkStatus();
}

// The density at the center within the support, but for powers of 2 pi.
LogValue LogDensityAtCenter(const Measure& gaussian, Broadcast center) {
  const GaussianSpectrum spectrum = SpectrumOf(gaussian, center);
  LogValue density{.value = 0};
  const auto add = [&](double term) {
    density.value -= term;
    density.error +=
        (4 * kEpsilon + spectrum.relative_error) * (1 + std::abs(term));
  };
  for (size_t j = 0; j < spectrum.scales.size(); ++j) {
    add(std::log(spectrum.scales[j]));
    add(Square(spectrum.offsets[j] / spectrum.scales[j]) / 2);
  }
  for (const auto& [scale, count] : spectrum.repeated)
    add(count * std::log(scale));
  return density;
}

Comparison CompareSingular(const Pairing& pairing) {
  Comparison comparison{.method =
                            "mutually singular Gaussians, from their masses"};
  for (size_t k = 0; k < pairing.radii.size(); ++k) {
    comparison.balls.push_back(Disjoint(pairing.p_masses[k].AsScaled(),
                                        pairing.q_masses[k].AsScaled(),
                                        pairing.alpha));
  }
  const LogValue p = LogDensityAtCenter(pairing.p, pairing.center);
  const LogValue q = LogDensityAtCenter(pairing.q, pairing.center);
  const LocalPair::Direction apart{1 / (1 - pairing.alpha),
                                   LocalPair::kSingular};
  comparison.local = {{q.value - p.value, q.error + p.error}, apart, apart};
  return comparison;
}

}  // namespace

absl::StatusOr<Comparison> CompareGaussians(const Pairing& pairing,
                                            Work& work) {
  LOCALMASS_ASSIGN_OR_RETURN(
      const std::optional<GaussianPath> path,
      GaussianPath::Between(pairing.p, pairing.q, pairing.center, work));
  if (!path) return CompareSingular(pairing);

  const double alpha = pairing.alpha;
  const auto unsettled = [&](const BallPath& ball) {
    return !ball.IsSettled(alpha) || !ball.IsSettled(1 - alpha);
  };
  const std::vector<double> corners = {0, alpha, 1 - alpha, 1};
  std::vector<double> inner_nodes;
  for (int i = 1; i < kIntervals; ++i) inner_nodes.push_back(ChebyshevNode(i));
  std::vector<BallPath> balls(pairing.radii.size());
  LOCALMASS_RETURN_IF_ERROR(SamplePath(
      *path, corners, false, pairing.radii,
      [](const BallPath&) { return true; }, balls, work));
  LOCALMASS_RETURN_IF_ERROR(
      SamplePath(*path, corners, true, pairing.radii, unsettled, balls, work));
  LOCALMASS_RETURN_IF_ERROR(SamplePath(
      *path, inner_nodes, true, pairing.radii,
      [&](const BallPath& ball) { return unsettled(ball) && ball.IsClose(); },
      balls, work));

  Comparison comparison{
      .local = SamePair(),
      .method = "contour integrals along the Gaussians' geometric path"};
  comparison.local.log_ratio = path->LogRatioAtCenter();
  for (const BallPath& ball : balls) {
    LOCALMASS_RETURN_IF_ERROR(work.Spend(100));
    comparison.balls.push_back(
        {.forward = {.total = ball.Difference(alpha).TimesExp(std::log(alpha))},
         .reverse = {
             .total = ball.Difference(1 - alpha).TimesExp(std::log(alpha))}});
  }
  return comparison;
}

}  // namespace localmass::core
