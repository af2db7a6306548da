#ifndef CORE_MODEL_REGULARITY_H_
#define CORE_MODEL_REGULARITY_H_

#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/model/maxima.h"
#include "core/model/names.h"
#include "core/model/observations.h"

namespace localmass::core {

// Each function here warns, by name, of what keeps the model from being
// regular. `regular` is absent where that is undetermined.

struct Optimum {
  std::optional<bool> regular;
  std::optional<Mode> mode;  // Where there is exactly one maximum.
};

// The maximum of the likelihood within the hard walls of `space`. The starts
// serve where it is not concave, or the origin is behind a wall.
absl::StatusOr<Optimum> MaximiseLikelihood(
    const Observations& observations,
    const std::shared_ptr<const Likelihood>& space, std::vector<Values> starts,
    const Names& names, Work& work);

struct PriorAtOptimum {
  std::optional<bool> regular;
  double log_density = 0;  // If regular.
};

absl::StatusOr<PriorAtOptimum> JudgePrior(const std::vector<Component>& prior,
                                          const Mode& optimum,
                                          const Names& names, Work& work);

}  // namespace localmass::core

#endif  // CORE_MODEL_REGULARITY_H_
