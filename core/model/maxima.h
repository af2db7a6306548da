#ifndef CORE_MODEL_MAXIMA_H_
#define CORE_MODEL_MAXIMA_H_

#include <vector>

#include "absl/status/statusor.h"
#include "core/density/log_posterior.h"
#include "core/inference/newton.h"

namespace localmass::core {

// Where Newton's method ends from each start that has a density. The highest
// comes first, and two that are located are distinct.
absl::StatusOr<std::vector<Mode>> FindMaxima(const LogPosterior& posterior,
                                             const std::vector<Values>& starts,
                                             Work& work);

// Whether the two densities agree to within what a search can tell apart.
bool AreLevel(const Mode& a, const Mode& b);

}  // namespace localmass::core

#endif  // CORE_MODEL_MAXIMA_H_
