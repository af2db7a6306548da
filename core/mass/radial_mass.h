#ifndef CORE_MASS_RADIAL_MASS_H_
#define CORE_MASS_RADIAL_MASS_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "core/exec/work.h"
#include "core/family/radial.h"
#include "core/mass/log_mass.h"
#include "core/prepare/distance.h"

namespace localmass::core {

// The mass of a Euclidean ball whose center is at `distance` from a radial
// law's, in two dimensions or more.
absl::StatusOr<LogMass> RadialMass(const RadialProfile& profile,
                                   int64_t dimension, const Distance& distance,
                                   double radius, Work& work);

}  // namespace localmass::core

#endif  // CORE_MASS_RADIAL_MASS_H_
