#ifndef CORE_MODEL_UNBOUNDED_LIKELIHOOD_H_
#define CORE_MODEL_UNBOUNDED_LIKELIHOOD_H_

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "core/density/component.h"
#include "core/model/names.h"
#include "core/model/observations.h"

namespace localmass::core {

// A mixture's likelihood has no bound where one component sits on a row and its
// scale shrinks. That spike is too narrow for Newton's method, so this tries it
// directly, from a local maximum. It warns and returns true if the likelihood
// keeps rising there, within the hard walls of `space` and the prior's support.
absl::StatusOr<bool> WarnIfUnbounded(
    const Observations& formula, const std::shared_ptr<const Likelihood>& space,
    const std::vector<Component>& prior, const Values& local_maximum,
    const Names& names, Work& work);

}  // namespace localmass::core

#endif  // CORE_MODEL_UNBOUNDED_LIKELIHOOD_H_
