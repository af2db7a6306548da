#include "core/model/curvature.h"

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
                     const std::vector<bool>& held) {
  MatrixXd matrix = -HessianOf(derivatives);
  free_.setOnes(matrix.rows());
  for (Index j = 0; j < std::ssize(held); ++j) {
    if (!held[j]) continue;
    matrix.row(j).setZero();
    matrix.col(j).setZero();
    matrix(j, j) = 1;
    free_[j] = 0;
  }
  units_ = matrix.diagonal().unaryExpr([](double entry) {
    return std::abs(entry) > 1e-290 ? 1 / std::sqrt(std::abs(entry)) : 1;
  });
  const Eigensystem system =
      EigensystemOf(units_.asDiagonal() * matrix * units_.asDiagonal());
  eigenvalues_ = system.values;
  axes_ = system.vectors;
}

VectorXd Curvature::Roots() const {
  return eigenvalues_.cwiseAbs().cwiseMax(kNull).cwiseSqrt();
}

VectorXd Curvature::Step(const Values& gradient) const {
  const VectorXd units = units_.cwiseProduct(free_);
  const VectorXd pull =
      axes_.transpose() * units.cwiseProduct(AsVector(gradient));
  return units.cwiseProduct(axes_ * pull.cwiseQuotient(Roots().cwiseAbs2()));
}

Shape Curvature::ShapeAt(const Values& point) const {
  const VectorXd roots = Roots();
  return {AsVector(point),
          units_.cwiseProduct(free_).asDiagonal() * axes_ *
              roots.cwiseInverse().asDiagonal(),
          roots.asDiagonal() * axes_.transpose() *
              units_.cwiseInverse().asDiagonal(),
          units_.array().log().sum() - roots.array().log().sum()};
}

std::vector<size_t> Curvature::CoordinatesOf(const VectorXd& direction) const {
  return LargeParts(direction.cwiseQuotient(units_).cwiseAbs());
}

std::vector<size_t> Curvature::FlatCoordinates(double bound) const {
  const Index flat = std::max<Index>((eigenvalues_.array() < bound).count(), 1);
  return LargeParts(axes_.leftCols(flat).rowwise().norm());
}

}  // namespace localmass::core
