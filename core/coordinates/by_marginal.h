#ifndef CORE_COORDINATES_BY_MARGINAL_H_
#define CORE_COORDINATES_BY_MARGINAL_H_

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/exec/work.h"
#include "localmass/core/coordinate_masses.h"

namespace localmass::core {

// The masses of one marginal's balls. Several threads call it at once.
using SolveMarginal =
    absl::FunctionRef<absl::StatusOr<BallMasses>(const Measure&, const Balls&)>;

// Makes the marginal of each coordinate or group in turn, for checked balls.
absl::StatusOr<CoordinateMasses> MassesByMarginal(const Measure& measure,
                                                  const CoordinateBalls& balls,
                                                  SolveMarginal solve,
                                                  Work& work);

}  // namespace localmass::core

#endif  // CORE_COORDINATES_BY_MARGINAL_H_
