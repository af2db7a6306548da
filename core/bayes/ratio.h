// From what the prior and the posterior put on a null, to its Bayes factor.
#ifndef CORE_BAYES_RATIO_H_
#define CORE_BAYES_RATIO_H_

#include <string>

#include "core/bayes/reading.h"
#include "localmass/core/bayes_factor.h"

namespace localmass::core {

// Why no posterior gives a Bayes factor under this prior. Empty if one may.
std::string ObstacleInPrior(const NullReading& prior,
                            const NullHypothesis& null);

// The row for this null, without the parameter's coordinate and names.
BayesFactor RatioOfReadings(const NullReading& prior,
                            const NullReading& posterior,
                            const NullHypothesis& null);

// The grade of an interval for log BF10.
Evidence GradeEvidence(double log_lower, double log_upper);

}  // namespace localmass::core

#endif  // CORE_BAYES_RATIO_H_
