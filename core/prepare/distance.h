#ifndef CORE_PREPARE_DISTANCE_H_
#define CORE_PREPARE_DISTANCE_H_

#include <cstdint>

#include "core/measure/node.h"

namespace localmass::core {

struct Distance {
  double value = 0;
  double error = 0;  // 0 where the value is exact.
};

// The Euclidean distance between two points.
Distance DistanceBetween(Broadcast a, Broadcast b, int64_t dimension);

// The length of a vector with these two lengths at right angles.
Distance Hypotenuse(const Distance& a, const Distance& b);

}  // namespace localmass::core

#endif  // CORE_PREPARE_DISTANCE_H_
