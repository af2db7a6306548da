#ifndef CORE_MODEL_PLUG_IN_H_
#define CORE_MODEL_PLUG_IN_H_

#include <optional>

#include "absl/status/statusor.h"
#include "core/model/observations.h"
#include "localmass/core/model.h"

namespace localmass::core {

inline Estimate Shifted(const Estimate& estimate, double by) {
  return {estimate.value + by, estimate.lower + by, estimate.upper + by};
}

// The losses at a point whose coordinates have these errors, or none. Absent
// where the likelihood has no value there. `held_out` may be null.
absl::StatusOr<std::optional<PlugInLosses>> PlugIn(
    const Observations& training, const Observations* held_out,
    const Values& point, const Values& errors,
    const std::optional<Asymptotics>& asymptotics, Work& work);

}  // namespace localmass::core

#endif  // CORE_MODEL_PLUG_IN_H_
