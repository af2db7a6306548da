// What the analysis of a model takes, foreseen from its size alone.
#ifndef CORE_MODEL_COST_H_
#define CORE_MODEL_COST_H_

#include <algorithm>

#include "core/posterior/cost.h"

namespace localmass::core {

inline Demand ModelDemand(const MeasureSize& size, bool laplace_only) {
  constexpr double kSearchBytesPerEntry = 2000;  // Of a Hessian.
  constexpr double kWeightedSampleBytes = 24 << 20;
  constexpr double kAveragedPoints = 4000;
  const double side =
      10 + std::min<double>(size.dimension, kMostSampledDimensions);
  Demand demand{.working_bytes = kSearchBytesPerEntry * side * side};
  if (laplace_only) return demand;
  // Tempering takes only work that is left over. What it keeps of its particles
  // takes the place of the weighted sample, and these are the rest.
  constexpr double kMostParticles = 2048;
  constexpr double kCopiesOfParticle = 24;
  demand.working_bytes +=
      sizeof(double) * kMostParticles * kCopiesOfParticle * side;
  // The quantiles take a sorted copy of one coordinate, with its weights.
  constexpr double kSortedCopies = 3;
  demand.working_bytes += kWeightedSampleBytes * kSortedCopies /
                          (2 + static_cast<double>(size.dimension));
  return demand += {kAveragedPoints * (20 + 4 * size.likelihood_work),
                    2 * 8 * size.listed_values + size.posterior_bytes +
                        kWeightedSampleBytes};
}

}  // namespace localmass::core

#endif  // CORE_MODEL_COST_H_
