#ifndef CORE_DIVERGENCE_KNOWN_RE_KL_H_
#define CORE_DIVERGENCE_KNOWN_RE_KL_H_

#include "absl/status/statusor.h"
#include "core/exec/work.h"
#include "localmass/core/re_kl.h"

namespace localmass::core {

// For measures of one dimension, neither of them draws.
absl::StatusOr<ReKlBounds> KnownReKlBounds(const Measure& target,
                                           const Measure& approximation,
                                           const Balls& balls, double alpha,
                                           Work& work);

}  // namespace localmass::core

#endif  // CORE_DIVERGENCE_KNOWN_RE_KL_H_
