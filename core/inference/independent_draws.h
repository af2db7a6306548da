#ifndef CORE_INFERENCE_INDEPENDENT_DRAWS_H_
#define CORE_INFERENCE_INDEPENDENT_DRAWS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "core/inference/fitted_sampler.h"

namespace localmass::core {

// Independent, weighted draws from samplers that cover the whole space. The
// warnings go with them.
absl::StatusOr<Measure> IndependentDraws(
    const std::vector<FittedSampler>& samplers, std::vector<Warning> warnings,
    const Context& context);

}  // namespace localmass::core

#endif  // CORE_INFERENCE_INDEPENDENT_DRAWS_H_
