// What the masses of coordinates take, foreseen from the sizes alone.
#ifndef CORE_COORDINATES_COST_H_
#define CORE_COORDINATES_COST_H_

#include <algorithm>

#include "core/mass/cost.h"

namespace localmass::core {

inline constexpr double kCostOfNormalInterval = 1;
// Of making one ball's marginal, and of its report.
inline constexpr double kCostOfMarginalBall = 100;

// `has_groups` says whether a ball may be over several coordinates.
inline Demand CoordinateMassesDemand(const MeasureSize& size,
                                     const BallsSize& balls, bool has_groups) {
  constexpr double kMostThreads = 8;  // Each holds one ball's marginal.
  const double laws = std::max(size.expanded.count, size.dimension);
  const double per_radius = (size.normal ? kCostOfNormalInterval * laws
                                         : size.expanded.interval_work) +
                            size.pooled_laws + size.drawn_values / 10;
  double held = kBytesPerRadius * balls.radii + kBytesPerDraw * size.draws +
                kBytesPerLaw * laws / std::max(size.dimension, 1.0);
  double shared = DrawingBytes(size);
  if (has_groups) {
    // Groups do not overlap, so those in hand hold at most one more copy.
    held += MassBytes(size, balls) / 2;
    shared +=
        8 * (size.listed_values + 2 * size.dimension + 8 * size.matrix_values) +
        SpectrumBytes(size, balls.center_values);
  }
  return {balls.radii * per_radius,
          shared + std::min(size.dimension, kMostThreads) * held};
}

}  // namespace localmass::core

#endif  // CORE_COORDINATES_COST_H_
