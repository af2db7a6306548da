#ifndef CORE_DIVERGENCE_GAUSSIAN_PATH_H_
#define CORE_DIVERGENCE_GAUSSIAN_PATH_H_

#include <Eigen/Core>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/exec/work.h"
#include "core/measure/node.h"
#include "core/numerics/log_math.h"

namespace localmass::core {

// Z(t), the integral over a ball of p^(1 - t) q^t, at one t. Its derivatives
// are Z times the means of log(q / p) and of its square.
struct PathPoint {
  LogValue log_mass;
  // Set on request, and with an infinite error until then.
  double mean = 0;
  double mean_error = kInfinity;
  double mean_square = 0;
  double mean_square_error = kInfinity;
};

// The geometric path between two Gaussians on one support. Each point of it is
// a constant times a Gaussian.
class GaussianPath {
 public:
  // Absent where the supports differ, so that the two are mutually singular.
  static absl::StatusOr<std::optional<GaussianPath>> Between(const Measure& p,
                                                             const Measure& q,
                                                             Broadcast center,
                                                             Work& work);

  absl::StatusOr<std::vector<PathPoint>> At(double t,
                                            absl::Span<const double> radii,
                                            bool with_means, Work& work) const;

  // log(q / p) at the center, or at its nearest point of the support.
  LogValue LogRatioAtCenter() const;

 private:
  struct Stop;
  absl::StatusOr<Stop> StopAt(double t, bool with_means, Work& work) const;

  // Along p's principal axes, a point lies at scales * (turn * (offsets + y))
  // from the center. Under p, y is standard normal. Under q, its coordinates
  // are independent, with means `shifts` and variances 1 + `growths`.
  Eigen::ArrayXd offsets_;
  Eigen::ArrayXd scales_;
  Eigen::MatrixXd turn_;  // Empty for the identity.
  Eigen::ArrayXd shifts_;
  Eigen::ArrayXd variances_;
  Eigen::ArrayXd growths_;    // Accurate where they are small.
  Eigen::ArrayXd q_offsets_;  // offsets_ + shifts_, without cancelling.
  double gap_ = 0;
  double gap_error_ = 0;
  double relative_error_ = 0;  // Of the variances.
};

}  // namespace localmass::core

#endif  // CORE_DIVERGENCE_GAUSSIAN_PATH_H_
