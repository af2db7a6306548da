#ifndef CORE_DRAWS_DRAWS_LIMITS_H_
#define CORE_DRAWS_DRAWS_LIMITS_H_

#include "absl/status/statusor.h"
#include "core/exec/work.h"
#include "core/measure/node.h"
#include "localmass/core/re_kl.h"

namespace localmass::core {

// Sets the order, the density ratio and the derivation, where p or q is draws.
// Returns whether either has an atom at the center.
absl::StatusOr<bool> EstimateLimits(const Measure& p, const Measure& q,
                                    Broadcast center, Norm norm,
                                    ReKlBounds& answer, Work& work);

}  // namespace localmass::core

#endif  // CORE_DRAWS_DRAWS_LIMITS_H_
