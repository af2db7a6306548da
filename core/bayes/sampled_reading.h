#ifndef CORE_BAYES_SAMPLED_READING_H_
#define CORE_BAYES_SAMPLED_READING_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "core/bayes/reading.h"
#include "core/density/component.h"
#include "core/inference/importance.h"

namespace localmass::core {

// A measure whose coordinates' laws are known only through integrals.
struct SampledMeasure {
  std::vector<Component> components;  // Normalised, but for this error.
  double normaliser_error = 0;
  Goal goal;  // Of each integral.
};

// Integrates the measure with the coordinate held at the null or kept inside
// it, by proposals fitted there. So a far null is as accurate as a near one.
absl::StatusOr<NullReading> ReadSampled(const SampledMeasure& measure,
                                        size_t coordinate,
                                        const NullHypothesis& null, Work& work);

}  // namespace localmass::core

#endif  // CORE_BAYES_SAMPLED_READING_H_
