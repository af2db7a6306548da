#ifndef CORE_MASS_KNOWN_MASS_H_
#define CORE_MASS_KNOWN_MASS_H_

#include "absl/status/statusor.h"
#include "core/exec/work.h"
#include "localmass/core/ball_mass.h"

namespace localmass::core {

// For any measure but draws.
absl::StatusOr<BallMasses> KnownBallMass(const Measure& measure,
                                         const Balls& balls, Work& work);

}  // namespace localmass::core

#endif  // CORE_MASS_KNOWN_MASS_H_
