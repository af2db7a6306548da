#include "core/prepare/radial_scale.h"

#include <cmath>

#include "core/prepare/distance.h"

namespace localmass::core {

RadialScale RadialScaleAt(const RadialNode& node, int64_t dimension,
                          Broadcast center, Work& work) {
  const Distance distance =
      DistanceBetween(Broadcast(node.center), center, dimension);
  const double excess = distance.value - node.profile.max_radius;
  const auto volume = static_cast<double>(dimension);
  if (distance.value == 0) {
    return {node.profile.ScaleAtCenter(),
            "At its center, a radial law has the scale that defines it"};
  }
  if (std::abs(excess) < distance.error) {
    work.Warn("MASS_ON_BOUNDARY",
              "The point is within rounding error of a radial law's rim, and "
              "is taken to be on it.");
  }
  if (excess > distance.error) {
    return {{}, "The point is beyond the radial law's rim"};
  }
  if (excess >= -distance.error && node.profile.FadesAtRim()) {
    return {LocalScale::Power(volume + 1, 0),
            "The radial law's density falls linearly to 0 at its rim"};
  }
  return {LocalScale::Power(volume, 0),
          "Off its center, a radial law has a finite, positive density"};
}

}  // namespace localmass::core
