#include "core/sampling/axis_proposal.h"

#include <Eigen/Eigenvalues>

#include "core/numerics/special_functions.h"

namespace localmass::core {

using Eigen::MatrixXd;

AxisProposal::AxisProposal(const Shape& shape) : shape_(shape) {
  const MatrixXd rotation = Eigen::SelfAdjointEigenSolver<MatrixXd>(
                                shape.factor.transpose() * shape.factor)
                                .eigenvectors()
                                .rowwise()
                                .reverse();
  if (!rotation.allFinite()) return;
  shape_.factor = shape.factor * rotation;
  shape_.inverse = rotation.transpose() * shape.inverse;
}

Points AxisProposal::Draw(const Points& uniforms) const {
  const Eigen::Index k = shape_.anchor.size();
  const MatrixXd normals =
      AsMatrix(uniforms).leftCols(k).unaryExpr(&NormalQuantile);
  Points points(uniforms.count, k);
  Eigen::Map<MatrixXd>(points.values.data(), normals.rows(), k) =
      (normals * shape_.factor.transpose()).rowwise() +
      shape_.anchor.transpose();
  return points;
}

Values AxisProposal::LogDensities(const Points& points) const {
  const MatrixXd steps = AsMatrix(points).rowwise() - shape_.anchor.transpose();
  const Eigen::VectorXd logs =
      (steps * shape_.inverse.transpose()).rowwise().squaredNorm().array() /
          -2 -
      (shape_.log_determinant +
       static_cast<double>(points.dimension) * kLogSqrt2Pi);
  return {logs.begin(), logs.end()};
}

}  // namespace localmass::core
