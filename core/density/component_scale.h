#ifndef CORE_DENSITY_COMPONENT_SCALE_H_
#define CORE_DENSITY_COMPONENT_SCALE_H_

#include <optional>

#include "absl/status/statusor.h"
#include "core/density/component.h"

namespace localmass::core {

struct ComponentScale {
  LocalScale scale;  // Its constant means something only for an atom.
  // Where the density on its own subspace is continuous and positive.
  std::optional<double> log_density;
};

// By the theorems on updating; undecided where their conditions cannot be
// checked. Refuses a component that they show to have infinite mass there.
absl::StatusOr<ComponentScale> ScaleOfComponent(const Component& component,
                                                Broadcast center, Work& work);

}  // namespace localmass::core

#endif  // CORE_DENSITY_COMPONENT_SCALE_H_
