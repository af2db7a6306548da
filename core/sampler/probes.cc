#include "core/sampler/probes.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "core/sampler/robust.h"

namespace localmass::core {

namespace {

Eigen::MatrixXd EvenlySpaced(const Eigen::MatrixXd& points,
                             Eigen::Index count) {
  Eigen::MatrixXd chosen(points.rows(), count);
  for (Eigen::Index k = 0; k < count; ++k)
    chosen.col(k) = points.col((2 * k + 1) * points.cols() / (2 * count));
  return chosen;
}

// Each coordinate's standard deviation given the others, or else its own.
Eigen::VectorXd ConditionalSpreads(const Eigen::MatrixXd& points,
                                   const Eigen::MatrixXd& gradients) {
  return RowSpreads(gradients).cwiseInverse().cwiseMin(RowSpreads(points));
}

// Whether much mass lies so many spreads away that the points are in a spike.
bool HasSlab(const Eigen::VectorXd& point, const Eigen::VectorXd& spread,
             GradientSource& source) {
  // Nearer, a Cauchy law would have as much.
  constexpr double kNearest = 64;
  constexpr double kLogShareThatCounts = -3;
  constexpr int kDistances = 10;
  Eigen::MatrixXd points = point.replicate(1, kDistances + 1);
  for (int k = 0; k < kDistances; ++k)
    points.col(k) += std::ldexp(kNearest, 2 * k) * spread;
  const Eigen::VectorXd logs = source.At(points).logs;
  for (int k = 0; k < kDistances; ++k) {
    if (logs[k] + std::log(std::ldexp(kNearest, 2 * k)) >
        logs[kDistances] + kLogShareThatCounts)
      return true;
  }
  return false;
}

}  // namespace

std::optional<GradientFault> FindGradientFault(const Eigen::MatrixXd& points,
                                               const Eigen::VectorXd& scales,
                                               GradientSource& source) {
  // A kink or a funnel's neck may spoil one point, but not most.
  constexpr int kPointsTried = 5;
  constexpr int kFailuresThatCount = 3;
  constexpr double kToleratedShare = 0.02;
  const Eigen::Index d = points.rows();
  const double share = source.precision() > kEpsilon ? 0.1 : 0.01;
  const Eigen::MatrixXd steps = (share * scales).asDiagonal();
  const Eigen::MatrixXd tried = EvenlySpaced(points, kPointsTried);
  std::vector<int> failures(d);
  for (const auto& point : tried.colwise()) {
    Eigen::MatrixXd moved(d, 2 * d + 1);
    moved << steps, -steps, Eigen::VectorXd::Zero(d);
    const auto [logs, gradients] = source.At(moved.colwise() + point);
    const double rounding =
        16 * source.precision() *
        (std::abs(logs[2 * d]) +
         point.cwiseProduct(gradients.col(2 * d)).cwiseAbs().sum());
    for (Eigen::Index i = 0; i < d; ++i) {
      const double step = steps(i, i);
      const double slope = gradients(i, 2 * d);
      const double by_values = (logs[i] - logs[d + i]) / (2 * step);
      const double tolerance =
          kToleratedShare * (std::abs(slope) + 1 / scales[i]) +
          std::abs(gradients(i, i) - slope) +
          std::abs(gradients(i, d + i) - slope) + rounding / step;
      if (std::isfinite(by_values) && std::abs(by_values - slope) > tolerance &&
          ++failures[i] == kFailuresThatCount) {
        return GradientFault{i, slope, by_values};
      }
    }
  }
  return std::nullopt;
}

std::vector<Eigen::Index> FindFunnelScales(const Eigen::MatrixXd& typical,
                                           GradientSource& source) {
  constexpr Eigen::Index kProbes = 64;
  constexpr double kShareOfSpread = 0.1;
  const Eigen::MatrixXd points = EvenlySpaced(typical, kProbes);
  const Eigen::MatrixXd gradients = source.At(points).gradients;
  const Eigen::VectorXd spreads = ConditionalSpreads(points, gradients);
  const Eigen::MatrixXd steps =
      (kShareOfSpread * spreads).asDiagonal() *
      source.Normals(points.rows(), kProbes).cwiseSign();
  // With random signs, this is the slope of the Hessian's trace.
  const Eigen::MatrixXd bends = source.At(points + steps).gradients +
                                source.At(points - steps).gradients -
                                2 * gradients;
  const Eigen::VectorXd scores =
      RowMedians(bends).cwiseAbs().cwiseProduct(spreads) /
      Square(kShareOfSpread);
  std::vector<Eigen::Index> scales;
  for (Eigen::Index i = 0; i < scores.size(); ++i) {
    if (scores[i] > 1) scales.push_back(i);
  }
  std::ranges::stable_sort(scales, std::greater(),
                           [&](Eigen::Index i) { return scores[i]; });
  return scales;
}

double BumpAt(const Eigen::MatrixXd& points, const Eigen::VectorXd& step,
              GradientSource& source) {
  const Eigen::Index count = points.cols();
  Eigen::MatrixXd moved(points.rows(), 5 * count);
  for (int k = 0; k < 5; ++k)
    moved.middleCols(k * count, count) = points.colwise() + (k - 2) * step;
  const Eigen::MatrixXd logs = source.At(moved).logs.reshaped(count, 5);
  Eigen::VectorXd bumps(count);
  for (Eigen::Index i = 0; i < count; ++i) {
    const double around =
        (4 * (logs(i, 1) + logs(i, 3)) - logs(i, 0) - logs(i, 4)) / 6;
    // A wall beside the point is no bump. A pole at it is rejected, as a zero
    // is.
    bumps[i] = std::isfinite(around) ? logs(i, 2) - around : 0;
  }
  return QuantileOf(bumps, 0.5);
}

std::vector<bool> FindJumps(const Eigen::MatrixXd& from,
                            const Eigen::MatrixXd& to,
                            const Eigen::VectorXd& roundings,
                            GradientSource& source) {
  // Each halving follows the half whose change the gradient explains less. Only
  // a jump keeps its size.
  constexpr int kHalvings = 10;
  constexpr double kLeastJump = 0.02;
  struct Ends {
    Eigen::MatrixXd points;
    Evaluated at;
  };
  const auto misses = [](const Ends& a, const Ends& b) -> Eigen::ArrayXd {
    const Eigen::VectorXd explained = (a.at.gradients + b.at.gradients)
                                          .cwiseProduct(b.points - a.points)
                                          .colwise()
                                          .sum() /
                                      2;
    return (b.at.logs - a.at.logs - explained).cwiseAbs();
  };
  Ends low{from, source.At(from)};
  Ends high{to, source.At(to)};
  for (int k = 0; k < kHalvings; ++k) {
    Ends middle{(low.points + high.points) / 2};
    middle.at = source.At(middle.points);
    const Eigen::ArrayXd lower_misses = misses(low, middle);
    const Eigen::ArrayXd upper_misses = misses(middle, high);
    for (Eigen::Index i = 0; i < from.cols(); ++i) {
      Ends& moved = lower_misses[i] > upper_misses[i] ? high : low;
      moved.points.col(i) = middle.points.col(i);
      moved.at.logs[i] = middle.at.logs[i];
      moved.at.gradients.col(i) = middle.at.gradients.col(i);
    }
  }
  const Eigen::Array<bool, Eigen::Dynamic, 1> jumps =
      misses(low, high) > kLeastJump + 8 * roundings.array();
  return {jumps.begin(), jumps.end()};
}

std::vector<Eigen::Index> FindSpikes(const Eigen::MatrixXd& typical,
                                     const Eigen::VectorXd& places,
                                     GradientSource& source) {
  constexpr double kMostDeviations = 6;
  constexpr double kStepInSpreads = 0.3;
  constexpr double kLeastHeight = 1;
  const Eigen::MatrixXd some = EvenlySpaced(typical, 64);
  const Eigen::VectorXd steps =
      kStepInSpreads * ConditionalSpreads(some, source.At(some).gradients);
  const Eigen::VectorXd medians = RowMedians(typical);
  const Eigen::VectorXd spreads = RowSpreads(typical);
  std::vector<Eigen::Index> spikes;
  for (Eigen::Index i = 0; i < typical.rows(); ++i) {
    if (!(std::abs(medians[i] - places[i]) < kMostDeviations * spreads[i]))
      continue;
    Eigen::MatrixXd points = EvenlySpaced(typical, 5);
    // Just beside the place, since a pole at it would be rejected.
    points.row(i).setConstant(places[i] + 1e-7 * steps[i]);
    const Eigen::VectorXd unit = Eigen::VectorXd::Unit(typical.rows(), i);
    if (BumpAt(points, steps[i] * unit, source) > kLeastHeight ||
        HasSlab(some.col(0), spreads[i] * unit, source)) {
      spikes.push_back(i);
    }
  }
  return spikes;
}

}  // namespace localmass::core
