#ifndef CORE_POSTERIOR_DEFERRED_H_
#define CORE_POSTERIOR_DEFERRED_H_

#include <string>
#include <vector>

#include "localmass/core/posterior.h"

namespace localmass::core {

// As Posterior, but this only checks the factors. The first call that needs the
// normaliser finds it, and a refusal then names the field `path`.
absl::StatusOr<Measure> DeferredPosterior(const Measure& prior,
                                          std::vector<Factor> factors,
                                          const Context& context,
                                          std::string path);

}  // namespace localmass::core

#endif  // CORE_POSTERIOR_DEFERRED_H_
