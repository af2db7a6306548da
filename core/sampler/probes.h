// Cheap looks at a density, before any method relies on it.
#ifndef CORE_SAMPLER_PROBES_H_
#define CORE_SAMPLER_PROBES_H_

#include <Eigen/Core>
#include <optional>
#include <vector>

#include "core/sampler/gradient_source.h"

namespace localmass::core {

// A coordinate along which the gradient disagrees with the values.
struct GradientFault {
  Eigen::Index coordinate = 0;
  double by_gradient = 0;  // The slopes at one point.
  double by_values = 0;
};

// Tries a few of the points. `scales` are the coordinates' own lengths.
std::optional<GradientFault> FindGradientFault(const Eigen::MatrixXd& points,
                                               const Eigen::VectorXd& scales,
                                               GradientSource& source);

// The coordinates that change the curvature of the others, as the scale of a
// funnel does. The strongest comes first.
std::vector<Eigen::Index> FindFunnelScales(const Eigen::MatrixXd& typical,
                                           GradientSource& source);

// By how much the log density at a point exceeds the cubic through the points
// one and two steps to either side. It is the median over the points.
double BumpAt(const Eigen::MatrixXd& points, const Eigen::VectorXd& step,
              GradientSource& source);

// For each pair of points, whether the log density jumps on the way from one to
// the other, by more than that pair's `roundings`.
std::vector<bool> FindJumps(const Eigen::MatrixXd& from,
                            const Eigen::MatrixXd& to,
                            const Eigen::VectorXd& roundings,
                            GradientSource& source);

// The coordinates that have a spike at their place, which chains would step
// over or stay in. A place that is not finite is not tried.
std::vector<Eigen::Index> FindSpikes(const Eigen::MatrixXd& typical,
                                     const Eigen::VectorXd& places,
                                     GradientSource& source);

}  // namespace localmass::core

#endif  // CORE_SAMPLER_PROBES_H_
