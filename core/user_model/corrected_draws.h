#ifndef CORE_USER_MODEL_CORRECTED_DRAWS_H_
#define CORE_USER_MODEL_CORRECTED_DRAWS_H_

#include "absl/status/statusor.h"
#include "core/measure/node.h"
#include "core/sampler/doubt.h"
#include "core/user_model/user_density.h"

namespace localmass::core {

// The coordinates of `node` at points of the unconstrained space, as draws.
absl::StatusOr<Measure> CorrectedDrawsOf(const ModelNode& node,
                                         const UserDensity& density,
                                         const ChainDraws& draws, Work& work);

}  // namespace localmass::core

#endif  // CORE_USER_MODEL_CORRECTED_DRAWS_H_
