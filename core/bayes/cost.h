// What Bayes factors take, foreseen from the sizes of the two measures.
#ifndef CORE_BAYES_COST_H_
#define CORE_BAYES_COST_H_

#include <algorithm>

#include "core/mass/cost.h"

namespace localmass::core {

// Of one row, apart from its masses and integrals.
inline constexpr double kCostOfBayesFactor = 60;

inline Demand BayesFactorsDemand(const MeasureSize& prior,
                                 const MeasureSize& posterior) {
  constexpr double kBytesPerRow = 500;
  constexpr double kMostThreads =
      8;  // Each holds one parameter's laws or draws.
  // A posterior, its own prior, and the part of one that is under a hypothesis.
  constexpr double kSampledAtOnce = 4;
  const double tests = posterior.dimension;
  Demand demand{kCostOfBayesFactor * tests, kBytesPerRow * tests};
  for (const MeasureSize* size : {&prior, &posterior}) {
    const double share = 1 / std::max(size->dimension, 1.0);
    double work =
        size->expanded.interval_work * share + size->pooled_laws + size->draws;
    const double held =
        kBytesPerLaw * (size->expanded.count * share + size->pooled_laws) +
        4 * kBytesPerDraw * size->draws;
    if (size->likelihood_work > 0) {
      work += NormalisingWork(*size);
      demand.working_bytes += kSampledAtOnce * SamplingBytes(*size);
    }
    demand += {tests * work, std::min(tests, kMostThreads) * held};
  }
  return demand;
}

}  // namespace localmass::core

#endif  // CORE_BAYES_COST_H_
