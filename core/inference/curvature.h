#ifndef CORE_INFERENCE_CURVATURE_H_
#define CORE_INFERENCE_CURVATURE_H_

#include <Eigen/Core>
#include <vector>

#include "core/inference/gaussian_shape.h"

namespace localmass::core {

// Minus a Hessian, in units that make its diagonal 1, so that nothing here
// depends on the parameters' own units.
class Curvature {
 public:
  // An eigenvalue this small may be all rounding.
  static constexpr double kNull = 1e-13;

  // Coordinates that are `held` take no part. With `scales`, the curvature is
  // raised where its Gaussian would be over ten times as wide as those.
  explicit Curvature(const Derivatives& derivatives,
                     const std::vector<bool>& held = {},
                     const Values& scales = {});

  double least_eigenvalue() const { return eigenvalues_[0]; }
  // The Gaussian of this curvature, with every eigenvalue made positive. Its
  // first axis is the least curved.
  GaussianShape ShapeAt(const Values& point) const;
  // The coordinates that have a share in a direction, in these units.
  std::vector<size_t> CoordinatesOf(const Eigen::VectorXd& direction) const;
  // Those with a share in any direction whose eigenvalue is below `bound`.
  std::vector<size_t> FlatCoordinates(double bound) const;

 private:
  Eigen::VectorXd units_;
  Eigen::VectorXd free_;         // 1, or 0 where held.
  Eigen::VectorXd eigenvalues_;  // Rising.
  Eigen::VectorXd roots_;        // Of the eigenvalues, once they are positive.
  Eigen::MatrixXd axes_;
};

}  // namespace localmass::core

#endif  // CORE_INFERENCE_CURVATURE_H_
