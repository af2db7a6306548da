#ifndef CORE_PREPARE_LOW_RANK_VIEW_H_
#define CORE_PREPARE_LOW_RANK_VIEW_H_

#include <Eigen/Core>

#include "core/measure/node.h"
#include "core/prepare/distance.h"

namespace localmass::core {

// A Gaussian of low rank as a ball's center sees it.
struct LowRankView {
  // Of the mean from the center, in the coordinates of the covariance's regular
  // form.
  Eigen::VectorXd offsets;
  Distance gap;  // From the center to the support.
};

LowRankView ViewOf(const LowRankNode& node, Broadcast center);

// The squared Mahalanobis distance of the center, within the support. It is
// rough where the covariance is ill-conditioned.
double SquaredStandardDistance(const LowRankNode& node, Broadcast center);

}  // namespace localmass::core

#endif  // CORE_PREPARE_LOW_RANK_VIEW_H_
