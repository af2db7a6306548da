#include "core/inference/axis_proposal.h"

#include <algorithm>
#include <cmath>

#include "core/numerics/decompositions.h"
#include "core/numerics/special_functions.h"

namespace localmass::core {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

AxisProposal::AxisProposal(const GaussianShape& shape, const Points& points,
                           const VectorXd& weights)
    : shape_(shape), widening_(1 + 0.25 / std::sqrt(points.dimension)) {
  const MatrixXd rotation =
      EigensystemOf(MatrixProduct(shape.factor.transpose(), shape.factor))
          .vectors.rowwise()
          .reverse();
  if (rotation.allFinite()) {
    shape_.factor = MatrixProduct(shape.factor, rotation);
    shape_.inverse = MatrixProduct(rotation.transpose(), shape.inverse);
  }
  const MatrixXd whitened = MatrixProduct(
      shape_.inverse, AsMatrix(points).transpose().colwise() - shape_.center);
  const VectorXd leading = whitened.row(0);
  // Third moments, which a few far points must not carry away.
  const auto limited = [](double moment) {
    return std::isfinite(moment) ? std::clamp(moment, -0.3, 0.3) : 0;
  };
  growths_ = (whitened.cwiseAbs2() * weights.cwiseProduct(leading) / 2)
                 .unaryExpr(limited);
  bends_ = (whitened * weights.cwiseProduct(leading.cwiseAbs2()) / 2)
               .unaryExpr(limited);
  const double curvature = 2 * bends_[0] / 3;
  stretch_ = std::max(0.15, std::abs(curvature) / 0.9);
  lean_ = std::atanh(curvature / stretch_);
  shape_.center -= curvature / 2 * shape_.factor.col(0);
}

Points AxisProposal::Draw(const Points& uniforms) const {
  const Index k = shape_.center.size();
  MatrixXd bent =
      widening_ * AsMatrix(uniforms).leftCols(k).unaryExpr(&NormalQuantile);
  const Eigen::ArrayXd t = bent.col(0);
  const Eigen::ArrayXd rising = (stretch_ * t + lean_).exp();
  bent.col(0) = ((rising - rising.inverse()) / 2 - std::sinh(lean_)) /
                (stretch_ * std::cosh(lean_));
  for (Index j = 1; j < k; ++j) {
    bent.col(j) = bent.col(j).array() * (growths_[j] * t).exp() +
                  bends_[j] * (t.square() - 1);
  }
  Points points(uniforms.count, k);
  Eigen::Map<MatrixXd>(points.values.data(), bent.rows(), k) =
      MatrixProduct(bent, shape_.factor.transpose()).rowwise() +
      shape_.center.transpose();
  return points;
}

Values AxisProposal::LogDensities(const Points& points) const {
  const MatrixXd steps = AsMatrix(points).rowwise() - shape_.center.transpose();
  const MatrixXd bent = MatrixProduct(steps, shape_.inverse.transpose());
  const Eigen::ArrayXd sinh =
      bent.col(0).array() * stretch_ * std::cosh(lean_) + std::sinh(lean_);
  const Eigen::ArrayXd cosh = (1 + sinh.square()).sqrt();
  const Eigen::ArrayXd t =
      (sinh.sign() * (sinh.abs() + cosh).log() - lean_) / stretch_;
  Eigen::ArrayXd squares = t.square();
  Eigen::ArrayXd log_slopes = (cosh / std::cosh(lean_)).log();
  for (Index j = 1; j < bent.cols(); ++j) {
    squares += ((bent.col(j).array() - bends_[j] * (t.square() - 1)) *
                (-growths_[j] * t).exp())
                   .square();
    log_slopes += growths_[j] * t;
  }
  const double constant =
      shape_.log_determinant + static_cast<double>(points.dimension) *
                                   (kLogSqrt2Pi + std::log(widening_));
  Values logs(points.count);
  for (Index i = 0; i < t.size(); ++i) {
    const double log =
        -squares[i] / (2 * Square(widening_)) - log_slopes[i] - constant;
    logs[i] = std::isfinite(log) ? log : kLogZero;
  }
  return logs;
}

}  // namespace localmass::core
