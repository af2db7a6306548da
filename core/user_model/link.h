#ifndef CORE_USER_MODEL_LINK_H_
#define CORE_USER_MODEL_LINK_H_

#include <cmath>

#include "core/numerics/line_point.h"

namespace localmass::core {

// The rising map from a parameter with simple bounds to the whole line: the
// logarithm of its distance from the lower bound, less that from the upper, for
// those that it has. Without bounds it is the parameter. A shift is taken off.
struct Link {
  bool IsBounded() const {
    return std::isfinite(lower) || std::isfinite(upper);
  }
  double Bound(Side side) const { return side == Side::kBelow ? lower : upper; }

  // Of x + offset, which keeps its digits next to a bound. Infinite on a bound,
  // and past it.
  double ToLine(double x, double offset = 0) const;
  double FromLine(double place) const;
  // The logarithm of the slope of FromLine, and that logarithm's own slope.
  double LogJacobian(double place) const;
  double SlopeOfLogJacobian(double place) const;
  // The farthest place at which arithmetic of this precision still tells the
  // parameter from its bound.
  double Reach(Side side, double precision) const;

  double lower = -kInfinity;
  double upper = kInfinity;
  double shift = 0;
};

}  // namespace localmass::core

#endif  // CORE_USER_MODEL_LINK_H_
