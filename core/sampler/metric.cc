#include "core/sampler/metric.h"

#include <cmath>
#include <vector>

#include "core/numerics/decompositions.h"
#include "core/sampler/robust.h"

namespace localmass::core {

namespace {

// A direction whose variance is within this factor of 1 is left alone.
constexpr double kLeastStretch = 2;
// In medians: how long a gradient may be before its point counts for less.
constexpr double kLongestGradient = 3;
constexpr double kRidge = 1e-9;

Eigen::MatrixXd CovarianceOfColumns(const Eigen::MatrixXd& centered) {
  Eigen::MatrixXd covariance = MatrixProduct(centered, centered.transpose()) /
                               static_cast<double>(centered.cols());
  covariance.diagonal().array() += kRidge;
  return covariance;
}

Eigen::MatrixXd Sandwich(const Eigen::MatrixXd& outer,
                         const Eigen::MatrixXd& inner) {
  return MatrixProduct(MatrixProduct(outer, inner), outer);
}

Eigen::MatrixXd PowerOf(const Eigensystem& system, double power) {
  const Eigen::VectorXd values =
      system.values.array().max(Square(kRidge)).pow(power);
  return MatrixProduct(system.vectors * values.asDiagonal(),
                       system.vectors.transpose());
}

}  // namespace

Metric::Metric(const Eigen::MatrixXd& points, const Eigen::MatrixXd& gradients,
               GradientSource& source)
    : scales_(RowSpreads(points)) {
  const Eigen::VectorXd pulls = RowSpreads(gradients);
  for (Eigen::Index i = 0; i < scales_.size(); ++i) {
    // A log density that is straight along a coordinate shows no scale.
    const double matched = std::sqrt(scales_[i] / pulls[i]);
    if (std::isnormal(matched) && matched < 1e6 * scales_[i]) {
      scales_[i] = matched;
    } else if (!std::isnormal(scales_[i])) {
      scales_[i] = 1;
    }
  }
  if (points.rows() == 1 || points.cols() < 2 * points.rows() + 64) return;

  Eigen::MatrixXd x = scales_.cwiseInverse().asDiagonal() *
                      (points.colwise() - points.rowwise().mean());
  Eigen::MatrixXd g =
      scales_.asDiagonal() * (gradients.colwise() - RowMedians(gradients));
  const Eigen::ArrayXd lengths = g.colwise().norm();
  const Eigen::VectorXd shares =
      (kLongestGradient * QuantileOf(lengths, 0.5) / lengths.max(kRidge))
          .min(1);
  x = x * shares.asDiagonal();
  g = g * shares.asDiagonal();
  g.colwise() -= g.rowwise().mean().eval();
  source.SpendOnAlgebra(x.cols() + 3 * x.rows(), x.rows());
  // The geometric mean of the points' covariance and the inverse of the
  // gradients'.
  const Eigensystem pull = EigensystemOf(CovarianceOfColumns(g));
  const Eigensystem middle =
      EigensystemOf(Sandwich(PowerOf(pull, 0.5), CovarianceOfColumns(x)));
  const Eigensystem mean =
      EigensystemOf(Sandwich(PowerOf(pull, -0.5), PowerOf(middle, 0.5)));
  if (!mean.converged || !(mean.values.minCoeff() > 0)) return;
  std::vector<Eigen::Index> kept;
  for (Eigen::Index k = 0; k < mean.values.size(); ++k) {
    if (std::abs(std::log(mean.values[k])) > std::log(kLeastStretch))
      kept.push_back(k);
  }
  directions_ = mean.vectors(Eigen::indexing::all, kept);
  const Eigen::VectorXd excess = mean.values(kept).array().sqrt() - 1;
  projections_ = excess.asDiagonal() * directions_.transpose();
}

Eigen::MatrixXd Metric::Stretched(const Eigen::MatrixXd& columns) const {
  if (directions_.size() == 0) return columns;
  return columns +
         MatrixProduct(directions_, MatrixProduct(projections_, columns));
}

Eigen::MatrixXd Metric::Times(const Eigen::MatrixXd& columns) const {
  return scales_.asDiagonal() * Stretched(columns);
}

Eigen::MatrixXd Metric::TransposeTimes(const Eigen::MatrixXd& columns) const {
  return Stretched(scales_.asDiagonal() * columns);
}

}  // namespace localmass::core
