#ifndef CORE_DRAWS_DRAWS_DIVERGENCE_H_
#define CORE_DRAWS_DRAWS_DIVERGENCE_H_

#include "absl/status/statusor.h"
#include "core/exec/work.h"
#include "localmass/core/re_kl.h"

namespace localmass::core {

// For measures of one dimension, of which one or both are draws.
absl::StatusOr<ReKlBounds> DrawsReKlBounds(const Measure& p, const Measure& q,
                                           const Balls& balls, double alpha,
                                           Work& work);

}  // namespace localmass::core

#endif  // CORE_DRAWS_DRAWS_DIVERGENCE_H_
