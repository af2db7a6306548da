// What masses take, foreseen from the sizes alone. Work is in evaluations.
#ifndef CORE_MASS_COST_H_
#define CORE_MASS_COST_H_

#include <algorithm>

#include "core/posterior/cost.h"
#include "localmass/core/ball_mass.h"

namespace localmass::core {

// All that a cost depends on, of the balls.
struct BallsSize {
  Norm norm = Norm::kEuclidean;
  int center_values = 0;
  double radii = 0;
};

// Whether it is a plain Gaussian, or a mixture of such.
inline bool IsNormal(const MeasureSize& size) {
  return size.normal && size.spiked == 0;
}

// A mixture's components take turns, so only one is spread out at a time.
inline double SpectrumBytes(const MeasureSize& size, int center_values) {
  constexpr double kBytesPerAxis = 48;
  return kBytesPerAxis * std::min(size.At(center_values).count, size.dimension);
}

inline double MassWork(const MeasureSize& size, const BallsSize& balls) {
  const LawCount& laws = size.At(balls.center_values);
  const bool by_intervals = size.dimension == 1 || balls.norm == Norm::kMaximum;
  return balls.radii *
         ((by_intervals ? laws.interval_work : 2 * laws.count) +
          size.pooled_laws + size.draws / 10 +
          (size.dimension == 1 ? 100 : 2000) * size.likelihood_work);
}

// What the methods for balls of dependent or non-Gaussian coordinates hold.
inline double MassBytes(const MeasureSize& size, const BallsSize& balls) {
  constexpr double kBytesPerLattice = 2 << 20;
  constexpr double kMostLatticeBytes = 100 << 20;
  if (size.dimension == 1 || size.draws > 0) return 0;
  if (size.likelihood_work > 0) return SamplingBytes(size);
  if (balls.norm == Norm::kMaximum || IsNormal(size)) return 0;
  return std::min(kBytesPerLattice * (8 + size.At(balls.center_values).count),
                  kMostLatticeBytes);
}

// A result, and what is held on the way to it.
inline constexpr double kBytesPerRadius = 1200;

}  // namespace localmass::core

#endif  // CORE_MASS_COST_H_
