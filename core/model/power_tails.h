#ifndef CORE_MODEL_POWER_TAILS_H_
#define CORE_MODEL_POWER_TAILS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "core/density/log_posterior.h"
#include "localmass/core/model.h"

namespace localmass::core {

// The coordinates along which the density falls too slowly for a variance. No
// sample reaches far enough to show that, so this evaluates the density along
// rays from `center`: each axis, and the ray that leads away from the origin.
// A tail in another direction goes unseen.
absl::StatusOr<std::vector<size_t>> CoordinatesWithoutVariance(
    const LogPosterior& posterior, const Values& center,
    const std::vector<MarginalSummary>& marginals, Work& work);

}  // namespace localmass::core

#endif  // CORE_MODEL_POWER_TAILS_H_
