#ifndef CORE_USER_MODEL_LINKED_PARAMETERS_H_
#define CORE_USER_MODEL_LINKED_PARAMETERS_H_

#include <Eigen/Core>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/user_model/user_density.h"

namespace localmass::core {

// A parameter that is free or has simple bounds: its link takes it to `factor`
// times one unconstrained coordinate.
struct LinkedParameter {
  Eigen::Index coordinate = 0;
  double factor = 1;
  Link link;
};

// One for each parameter, and absent for such as the elements of a simplex. A
// model's own mapping is probed at a few places, and checked at `points`.
absl::StatusOr<std::vector<std::optional<LinkedParameter>>>
FindLinkedParameters(const UserDensity& density, const Eigen::MatrixXd& points,
                     Work& work);

}  // namespace localmass::core

#endif  // CORE_USER_MODEL_LINKED_PARAMETERS_H_
