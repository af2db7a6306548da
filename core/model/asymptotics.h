#ifndef CORE_MODEL_ASYMPTOTICS_H_
#define CORE_MODEL_ASYMPTOTICS_H_

#include "absl/status/statusor.h"
#include "core/inference/newton.h"
#include "core/model/observations.h"
#include "localmass/core/model.h"

namespace localmass::core {

// The expansions of a regular model around its likelihood's maximum, but for
// the generalization loss. Warns where the model shows itself misspecified.
absl::StatusOr<Asymptotics> Expand(const Observations& observations,
                                   const Mode& optimum,
                                   double log_prior_density, Work& work);

}  // namespace localmass::core

#endif  // CORE_MODEL_ASYMPTOTICS_H_
