#ifndef CORE_INFERENCE_GAUSSIAN_SHAPE_H_
#define CORE_INFERENCE_GAUSSIAN_SHAPE_H_

#include <Eigen/Core>
#include <cmath>
#include <utility>

#include "core/inference/eigen_views.h"

namespace localmass::core {

// The image of a standard normal under y -> center + factor * y.
struct GaussianShape {
  GaussianShape Times(double scale) const {
    return {
        center, factor * scale, inverse / scale,
        log_determinant + static_cast<double>(center.size()) * std::log(scale)};
  }
  // From each coordinate's standard deviation.
  static GaussianShape Aligned(Eigen::VectorXd center,
                               const Eigen::VectorXd& scales) {
    return {std::move(center), scales.asDiagonal(),
            scales.cwiseInverse().asDiagonal(), scales.array().log().sum()};
  }

  Eigen::VectorXd center;
  Eigen::MatrixXd factor;
  Eigen::MatrixXd inverse;
  double log_determinant = 0;
};

}  // namespace localmass::core

#endif  // CORE_INFERENCE_GAUSSIAN_SHAPE_H_
