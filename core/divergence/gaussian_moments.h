#ifndef CORE_DIVERGENCE_GAUSSIAN_MOMENTS_H_
#define CORE_DIVERGENCE_GAUSSIAN_MOMENTS_H_

#include <Eigen/Core>

#include "absl/status/status.h"
#include "core/divergence/gaussian_path.h"
#include "core/exec/work.h"
#include "core/mass/gaussian_contour.h"

namespace localmass::core {

// constant + linear' w + w' quadratic w, in a Gaussian's standardised principal
// coordinates w.
struct Quadratic {
  double constant = 0;
  double constant_size = 0;  // The sum of its terms' sizes.
  Eigen::ArrayXd linear;
  Eigen::ArrayXd diagonal;
  Eigen::MatrixXd quadratic;  // Empty where it is diagonal.
  // Of `quadratic`, and of `linear` relative to 1.
  double absolute_error = 0;
};

// Sets the means of the form and of its square over the rule's ball, for the
// Gaussian with these scales and offsets from the center.
absl::Status SetMeans(const Quadratic& form, const Eigen::ArrayXd& scales,
                      const Eigen::ArrayXd& offsets, const ContourRule& rule,
                      PathPoint& point, Work& work);

}  // namespace localmass::core

#endif  // CORE_DIVERGENCE_GAUSSIAN_MOMENTS_H_
