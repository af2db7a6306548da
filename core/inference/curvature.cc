#include "core/inference/curvature.h"

#include <cmath>

#include "core/numerics/decompositions.h"

namespace localmass::core {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

std::vector<size_t> LargeParts(const VectorXd& sizes) {
  std::vector<size_t> large;
  for (Index j = 0; j < sizes.size(); ++j) {
    if (sizes[j] > 1e-2 * sizes.maxCoeff()) large.push_back(j);
  }
  return large;
}

}  // namespace

Curvature::Curvature(const Derivatives& derivatives,
                     const std::vector<bool>& held, const Values& scales) {
  MatrixXd matrix = -HessianOf(derivatives);
  free_.setOnes(matrix.rows());
  for (Index j = 0; j < std::ssize(held); ++j) {
    if (!held[j]) continue;
    matrix.row(j).setZero();
    matrix.col(j).setZero();
    matrix(j, j) = 1;
    free_[j] = 0;
  }
  const bool bounded = !scales.empty();
  VectorXd least = VectorXd::Zero(matrix.rows());
  if (bounded) least = (10 * AsVector(scales)).cwiseInverse().cwiseAbs2();
  units_ = (matrix.diagonal().cwiseAbs() + least).unaryExpr([&](double entry) {
    return bounded || entry > 1e-290 ? 1 / std::sqrt(entry) : 1;
  });
  const Eigensystem system =
      EigensystemOf(units_.asDiagonal() * matrix * units_.asDiagonal());
  eigenvalues_ = system.values;
  axes_ = system.vectors;
  const VectorXd floors =
      axes_.cwiseAbs2().transpose() * least.cwiseProduct(units_.cwiseAbs2());
  // A funnel's neck is followed until an eigenvalue has no digit left.
  roots_ = eigenvalues_.cwiseAbs()
               .cwiseMax(floors)
               .cwiseMax(bounded ? 1e-15 : kNull)
               .cwiseSqrt();
}

GaussianShape Curvature::ShapeAt(const Values& point) const {
  return {AsVector(point),
          units_.cwiseProduct(free_).asDiagonal() * axes_ *
              roots_.cwiseInverse().asDiagonal(),
          roots_.asDiagonal() * axes_.transpose() *
              units_.cwiseInverse().asDiagonal(),
          units_.array().log().sum() - roots_.array().log().sum()};
}

std::vector<size_t> Curvature::CoordinatesOf(const VectorXd& direction) const {
  return LargeParts(direction.cwiseQuotient(units_).cwiseAbs());
}

std::vector<size_t> Curvature::FlatCoordinates(double bound) const {
  const Index flat = std::max<Index>((eigenvalues_.array() < bound).count(), 1);
  return LargeParts(axes_.leftCols(flat).rowwise().norm());
}

}  // namespace localmass::core
