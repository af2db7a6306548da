#ifndef CORE_AUDIT_JOINT_REGIONS_H_
#define CORE_AUDIT_JOINT_REGIONS_H_

#include <Eigen/Core>
#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/audit/normal_scores.h"
#include "core/audit/projections.h"
#include "core/audit/ruling.h"

namespace localmass::core {

// The region that decides the verdict on one projection.
struct JointRegion {
  bool Holds(double value) const {
    return interval.Holds(is_of_size ? std::abs(value) : value);
  }

  Projection projection;
  Interval interval;
  bool is_of_size = false;  // Whether it is of the projection's absolute value.
  Ruling ruling;
  // For the target and the approximation: the projection's root mean square,
  // and the correlation of its first two inputs.
  std::array<double, 2> sizes = {};
  std::array<double, 2> correlations = {};
};

// Tests a few regions of each projection, on the testing rows. They share
// kDependenceRisk. `errors` is as for ChooseProjections.
absl::StatusOr<std::vector<JointRegion>> TestProjections(
    const std::vector<Projection>& projections, const NormalScores& p,
    const NormalScores& q, const std::vector<double>& errors,
    const AuditOptions& options, Work& work);

// Searches every interval of each linear projection of two Gaussians.
absl::StatusOr<std::vector<JointRegion>> SearchProjections(
    const std::vector<Projection>& projections, const Eigen::MatrixXd& p,
    const Eigen::MatrixXd& q, const AuditOptions& options, Work& work);

}  // namespace localmass::core

#endif  // CORE_AUDIT_JOINT_REGIONS_H_
