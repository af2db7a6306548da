#ifndef CORE_BAYES_MODEL_READING_H_
#define CORE_BAYES_MODEL_READING_H_

#include "absl/status/statusor.h"
#include "core/bayes/reading.h"
#include "core/user_model/stand_in.h"

namespace localmass::core {

// What to ask of one parameter's slices, so that they reach the null.
ModelQuestion QuestionAbout(const NullHypothesis& null);

// Of one coordinate of what stands in for a user's model. `prior` is as for
// ReadDraws.
absl::StatusOr<NullReading> ReadStandIn(const StandIn& stand_in,
                                        int64_t coordinate,
                                        const NullHypothesis& null,
                                        const NullReading* prior, Work& work);

}  // namespace localmass::core

#endif  // CORE_BAYES_MODEL_READING_H_
