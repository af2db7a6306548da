#include "core/inference/ray_proposal.h"

#include <algorithm>
#include <cmath>

#include "core/numerics/decompositions.h"
#include "core/numerics/special_functions.h"

namespace localmass::core {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;

constexpr size_t kKnots = 400;
constexpr double kFirstKnot = -4;

}  // namespace

DistanceLaw::DistanceLaw(double exponent, double freedom)
    : exponent_(exponent),
      freedom_(freedom),
      step_((std::log((1 + exponent) * freedom) / 2 + 2 - kFirstKnot) / kKnots),
      log_odds_(kKnots + 1) {
  Values heights(kKnots + 1);
  for (size_t i = 0; i <= kKnots; ++i) {
    const double at = kFirstKnot + step_ * static_cast<double>(i);
    heights[i] = exponent * at - (freedom + exponent) / 2 *
                                     std::log1p(std::exp(2 * at) / freedom);
  }
  Values cells(kKnots);
  double below = log_odds_[0] = heights[0] - std::log(exponent);
  for (size_t i = 0; i < kKnots; ++i) {
    const auto [low, high] = std::minmax(heights[i], heights[i + 1]);
    cells[i] = high + std::log(step_ * Exprel(low - high));
    log_odds_[i + 1] = below = LogAddExp(below, cells[i]);
  }
  double above = heights.back() - std::log(freedom);
  for (size_t i = kKnots + 1; i-- > 0;) {
    log_odds_[i] -= above;
    if (i > 0) above = LogAddExp(above, cells[i - 1]);
  }
}

DistanceLaw::Odds DistanceLaw::At(double log_distance) const {
  const double place = (log_distance - kFirstKnot) / step_;
  if (!(place > 0)) {
    return {log_odds_[0] + exponent_ * step_ * place, exponent_};
  }
  if (place >= kKnots) {
    return {log_odds_.back() + freedom_ * step_ * (place - kKnots), freedom_};
  }
  const auto i = static_cast<size_t>(place);
  const double rise = log_odds_[i + 1] - log_odds_[i];
  return {log_odds_[i] + rise * (place - static_cast<double>(i)), rise / step_};
}

double DistanceLaw::LogDistanceAt(double log_odds) const {
  if (!(log_odds > log_odds_[0])) {
    return kFirstKnot + (log_odds - log_odds_[0]) / exponent_;
  }
  if (log_odds >= log_odds_.back()) {
    return kFirstKnot + step_ * kKnots +
           (log_odds - log_odds_.back()) / freedom_;
  }
  const auto above = std::ranges::upper_bound(log_odds_, log_odds);
  return kFirstKnot + step_ * (static_cast<double>(above - log_odds_.begin()) -
                               (*above - log_odds) / (*above - above[-1]));
}

double RayProposal::LogMassInside(const double* step) const {
  if (!ball_.IsBounded()) return 0;
  const auto k = static_cast<size_t>(shape_.center.size());
  const double exit = ball_.StepsToExit({shape_.center.data(), k}, {step, k});
  return -Softplus(-distance_->At(std::log(exit)).log);
}

Points RayProposal::Draw(const Points& uniforms) const {
  const Index k = shape_.center.size();
  const auto count = static_cast<Index>(uniforms.count);
  MatrixXd directions =
      AsMatrix(uniforms).rightCols(k).transpose().unaryExpr(&NormalQuantile);
  directions.colwise().normalize();
  const MatrixXd steps = MatrixProduct(shape_.factor, directions);
  Points points(count, k);
  for (Index i = 0; i < count; ++i) {
    const double log_mass =
        std::log(uniforms.At(i, 0)) + LogMassInside(&steps(0, i));
    const double distance =
        std::exp(distance_->LogDistanceAt(log_mass - LogOneMinusExp(log_mass)));
    for (Index j = 0; j < k; ++j) {
      points.At(i, j) = shape_.center[j] + distance * steps(j, i);
    }
  }
  return points;
}

Values RayProposal::LogDensities(const Points& points) const {
  const auto k = static_cast<double>(points.dimension);
  MatrixXd steps = AsMatrix(points).transpose().colwise() - shape_.center;
  const MatrixXd whitened = MatrixProduct(shape_.inverse, steps);
  const double constant = LogSphereArea(k) + shape_.log_determinant;
  Values logs(points.count, kInfinity);
  for (Index i = 0; i < steps.cols(); ++i) {
    double distance = whitened.col(i).norm();
    // Its square may have underflowed.
    if (distance < 1e-140) distance = whitened.col(i).stableNorm();
    if (!(distance > 0 && distance < kInfinity)) {
      if (distance != 0) logs[i] = kLogZero;
      continue;
    }
    steps.col(i) /= distance;
    const double log_distance = std::log(distance);
    const auto [log_odds, slope] = distance_->At(log_distance);
    const double rest = std::exp(-std::abs(log_odds));
    logs[i] = std::log(slope / Square(1 + rest)) - std::abs(log_odds) -
              k * log_distance - constant - LogMassInside(&steps(0, i));
  }
  return logs;
}

}  // namespace localmass::core
