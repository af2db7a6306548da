#ifndef CORE_BAYES_LAW_READING_H_
#define CORE_BAYES_LAW_READING_H_

#include "absl/status/statusor.h"
#include "core/bayes/reading.h"
#include "core/exec/work.h"

namespace localmass::core {

// Of a known law on the line. `log_error` is that of its masses and densities,
// beyond their rounding.
absl::StatusOr<NullReading> ReadLaw(LineMeasure law, const NullHypothesis& null,
                                    double log_error, Work& work);

// Whether a value satisfies the null.
bool IsInNull(double value, const NullHypothesis& null);

}  // namespace localmass::core

#endif  // CORE_BAYES_LAW_READING_H_
