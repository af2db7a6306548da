#ifndef CORE_DRAWS_DRAWS_MASS_H_
#define CORE_DRAWS_DRAWS_MASS_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/draws/share.h"

namespace localmass::core {

// Checks the balls and returns their radii. Automatic ones run from the few
// nearest draws to all of them.
absl::StatusOr<std::vector<double>> RadiiOfDraws(const Measure& draws,
                                                 const Balls& balls,
                                                 Work& work);

// The warning for draws whose tails are worth too few independent ones.
std::optional<Warning> FewEffectiveDraws(int64_t draws,
                                         double tail_effective_draws);

struct CountedBalls {
  std::vector<BallMass> masses;
  double tail_effective_draws = 0;
};

// Warns of what the intervals alone would not show.
absl::StatusOr<CountedBalls> CountBalls(const DrawsNode& draws,
                                        Broadcast center, Norm norm,
                                        absl::Span<const double> radii,
                                        Work& work);

absl::StatusOr<BallMasses> DrawsBallMass(const Measure& draws,
                                         const Balls& balls, Work& work);

}  // namespace localmass::core

#endif  // CORE_DRAWS_DRAWS_MASS_H_
