#ifndef CORE_COORDINATES_BY_LAW_H_
#define CORE_COORDINATES_BY_LAW_H_

#include "absl/status/statusor.h"
#include "core/exec/work.h"
#include "localmass/core/coordinate_masses.h"

namespace localmass::core {

// The masses of a measure that CoordinateLaw serves, in checked balls without
// groups.
absl::StatusOr<CoordinateMasses> MassesByLaw(const Measure& measure,
                                             const CoordinateBalls& balls,
                                             Work& work);

}  // namespace localmass::core

#endif  // CORE_COORDINATES_BY_LAW_H_
