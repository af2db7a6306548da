#ifndef CORE_MASS_RADII_H_
#define CORE_MASS_RADII_H_

#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/exec/work.h"
#include "localmass/core/ball_mass.h"
#include "localmass/core/measure.h"

namespace localmass::core {

absl::Status CheckBalls(const Balls& balls, int64_t dimension);

// The radii of checked balls.
// Automatic radii are geometric, from well inside the measures' finest scale
// out to where the ball holds their bulk.
absl::StatusOr<std::vector<double>> RadiiOf(
    const Balls& balls, absl::Span<const Measure* const> measures, Work& work);

}  // namespace localmass::core

#endif  // CORE_MASS_RADII_H_
