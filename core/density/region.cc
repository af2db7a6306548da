#include "core/density/region.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace localmass::core {

bool CenteredBall::Contains(absl::Span<const double> point) const {
  // In units of the radius, no square that matters can underflow.
  double used = 0;
  for (const double part : point) {
    const double share = std::abs(part) / radius;
    if (!(share < 1)) return false;
    used += share * share;
  }
  return norm == Norm::kMaximum || used < 1;
}

double CenteredBall::StepsToExit(absl::Span<const double> point,
                                 absl::Span<const double> step) const {
  if (!IsBounded()) return kInfinity;
  if (norm == Norm::kMaximum) {
    double steps = kInfinity;
    for (size_t j = 0; j < point.size(); ++j) {
      const double room = radius - (step[j] < 0 ? -point[j] : point[j]);
      steps = std::min(steps, room / std::abs(step[j]));
    }
    return steps;
  }
  // In units of its longest part, a step's square cannot underflow.
  double longest = 0;
  for (const double part : step) longest = std::max(longest, std::abs(part));
  if (longest < std::numeric_limits<double>::min()) return kInfinity;
  const double scale = 1 / longest;
  double outward = 0;
  double square = 0;
  double room = Square(radius);
  for (size_t j = 0; j < point.size(); ++j) {
    outward += point[j] * (scale * step[j]);
    square += Square(scale * step[j]);
    room -= Square(point[j]);
  }
  const double root = std::sqrt(Square(outward) + square * room);
  return scale *
         (outward > 0 ? room / (outward + root) : (root - outward) / square);
}

}  // namespace localmass::core
