#ifndef CORE_BAYES_DRAWS_READING_H_
#define CORE_BAYES_DRAWS_READING_H_

#include "absl/status/statusor.h"
#include "core/bayes/reading.h"

namespace localmass::core {

// Of draws on the line. A posterior's take the prior's reading, which says
// where their density is not smooth; otherwise `prior` is null.
absl::StatusOr<NullReading> ReadDraws(const Measure& draws,
                                      const NullHypothesis& null,
                                      const NullReading* prior, Work& work);

}  // namespace localmass::core

#endif  // CORE_BAYES_DRAWS_READING_H_
