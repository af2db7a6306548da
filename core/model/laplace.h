#ifndef CORE_MODEL_LAPLACE_H_
#define CORE_MODEL_LAPLACE_H_

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/model/ascent.h"
#include "core/model/names.h"
#include "localmass/core/model.h"

namespace localmass::core {

// Whether the posterior is sure to have one peak, which needs no search.
bool HasOnePeak(const Update& update);

// The highest peak of the density that the prior's terms and the likelihood
// make. Warns where there is none, or it has no Laplace approximation.
absl::StatusOr<std::optional<Summit>> FindMap(const Update& update,
                                              std::vector<Term> terms,
                                              std::vector<Values> starts,
                                              const Names& names, Work& work);

// For a summit that is a peak.
LaplaceApproximation LaplaceAt(const Summit& map);

}  // namespace localmass::core

#endif  // CORE_MODEL_LAPLACE_H_
