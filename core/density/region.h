#ifndef CORE_DENSITY_REGION_H_
#define CORE_DENSITY_REGION_H_

#include <memory>

#include "absl/types/span.h"
#include "core/measure/node.h"
#include "localmass/core/ball_mass.h"

namespace localmass::core {

struct Likelihood;

// An open ball around the origin. In the maximum norm it is a box.
struct CenteredBall {
  bool IsBounded() const { return radius < kInfinity; }
  bool Contains(absl::Span<const double> point) const;
  // How many `step`s lead from a point inside to the boundary.
  double StepsToExit(absl::Span<const double> point,
                     absl::Span<const double> step) const;

  double radius = kInfinity;
  Norm norm = Norm::kEuclidean;
};

// A set whose mass is sought. By default it is the whole space.
struct Region {
  Broadcast center;
  CenteredBall ball;
  // Hard walls that cut the ball, such as the one around a sublevel set.
  std::shared_ptr<const Likelihood> walls;
};

}  // namespace localmass::core

#endif  // CORE_DENSITY_REGION_H_
