#ifndef CORE_SAMPLER_METRIC_H_
#define CORE_SAMPLER_METRIC_H_

#include <Eigen/Core>

#include "core/sampler/gradient_source.h"

namespace localmass::core {

// A linear map L under which a density is nearly isotropic: a scale for each
// coordinate, and a stretch along a few directions.
//
// It matches the spread of points to that of their gradients. For a Gaussian
// that is exact even if the points are far too narrow, or off center.
class Metric {
 public:
  // With too few points for the directions, it has scales alone.
  Metric(const Eigen::MatrixXd& points, const Eigen::MatrixXd& gradients,
         GradientSource& source);

  Eigen::MatrixXd Times(const Eigen::MatrixXd& columns) const;
  Eigen::MatrixXd TransposeTimes(const Eigen::MatrixXd& columns) const;
  const Eigen::VectorXd& scales() const { return scales_; }

 private:
  Eigen::MatrixXd Stretched(const Eigen::MatrixXd& columns) const;

  Eigen::VectorXd scales_;
  // The stretch is the identity plus their product.
  Eigen::MatrixXd directions_;
  Eigen::MatrixXd projections_;
};

}  // namespace localmass::core

#endif  // CORE_SAMPLER_METRIC_H_
