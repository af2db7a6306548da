#ifndef CORE_MODEL_CURVATURE_H_
#define CORE_MODEL_CURVATURE_H_

#include <Eigen/Core>
#include <vector>

#include "core/numerics/point_block.h"
#include "core/sampling/ray_proposal.h"

namespace localmass::core {

inline Eigen::Map<const Eigen::VectorXd> AsVector(const Values& values) {
  return {values.data(), std::ssize(values)};
}

inline Eigen::Map<const Eigen::MatrixXd> HessianOf(const Derivatives& it) {
  const auto d = static_cast<Eigen::Index>(it.dimension());
  return {it.hessian.data(), d, d};
}

inline Values ToValues(const Eigen::VectorXd& vector) {
  return {vector.begin(), vector.end()};
}

// For a matrix that is symmetric but for rounding.
inline Matrix ToSymmetric(const Eigen::MatrixXd& matrix) {
  const Eigen::MatrixXd mean = (matrix + matrix.transpose()) / 2;
  return {mean.rows(), mean.cols(), ToValues(mean.reshaped())};
}

// Minus a Hessian, in units that make its diagonal 1, so that nothing here
// depends on the parameters' own units.
class Curvature {
 public:
  // An eigenvalue this small may be all rounding.
  static constexpr double kNull = 1e-13;

  // Coordinates that are `held` take no part.
  explicit Curvature(const Derivatives& derivatives,
                     const std::vector<bool>& held = {});

  double least_eigenvalue() const { return eigenvalues_[0]; }
  // Newton's step, with every eigenvalue made positive.
  Eigen::VectorXd Step(const Values& gradient) const;
  // The Gaussian of this curvature. Its first axis is the least curved.
  Shape ShapeAt(const Values& point) const;
  // The coordinates that have a share in a direction, in these units.
  std::vector<size_t> CoordinatesOf(const Eigen::VectorXd& direction) const;
  // Those with a share in any direction whose eigenvalue is below `bound`.
  std::vector<size_t> FlatCoordinates(double bound) const;

 private:
  Eigen::VectorXd Roots() const;

  Eigen::VectorXd units_;
  Eigen::VectorXd free_;         // 1, or 0 where held.
  Eigen::VectorXd eigenvalues_;  // Rising.
  Eigen::MatrixXd axes_;
};

}  // namespace localmass::core

#endif  // CORE_MODEL_CURVATURE_H_
