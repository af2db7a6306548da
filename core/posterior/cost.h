// What posteriors take, foreseen from their size. Work is in evaluations.
#ifndef CORE_POSTERIOR_COST_H_
#define CORE_POSTERIOR_COST_H_

#include <algorithm>
#include <cmath>

#include "core/exec/limits.h"
#include "core/measure/size.h"

namespace localmass::core {

// Of a checked factor, whose formula has this many bytes. Most of it is the
// formula's vector registers.
inline double FactorBytes(double formula_length) {
  return 40'000 + 1000 * std::min<double>(formula_length, kLongestFormula);
}

inline double NormalisingWork(const MeasureSize& size) {
  constexpr double kPoints = 2000;
  return kPoints * (20 + size.likelihood_work);
}

// What sampling the measure would hold at one time, where that would be tried:
// each component's proposals, and one pilot's points.
inline double SamplingBytes(const MeasureSize& size) {
  const double d = size.dimension;
  if (d <= 1 || d > kMostSampledDimensions) return 0;
  const double components = std::min<double>(
      std::exp2(size.spiked) * std::ceil(size.expanded.count / d),
      kMostComponents);
  return components * (20'000 + d * (1500 + 100 * d)) + 150'000 * d;
}

// Of the draws that give a posterior's marginals.
inline double DrawingBytes(const MeasureSize& size) {
  if (size.likelihood_work == 0) return 0;
  return kPosteriorDraws *
         (64 + 16 * std::min<double>(size.dimension, kMostSampledDimensions));
}

}  // namespace localmass::core

#endif  // CORE_POSTERIOR_COST_H_
