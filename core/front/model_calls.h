// The public calls on a model that the caller evaluates, once their input is
// checked.
#ifndef CORE_FRONT_MODEL_CALLS_H_
#define CORE_FRONT_MODEL_CALLS_H_

#include "absl/status/statusor.h"
#include "core/exec/work.h"
#include "localmass/core/mass_index.h"
#include "localmass/core/re_kl.h"

namespace localmass::core {

struct StandIn;

absl::StatusOr<BallMasses> ModelBallMass(const Measure& model,
                                         const Balls& balls, Work& work);

// The second half of that. `draws` are the stand-in's, or a marginal of them;
// they are not read where slices answer.
absl::StatusOr<BallMasses> StandInBallMass(const StandIn& stand_in,
                                           const Measure& draws,
                                           const Balls& balls, Work& work);

absl::StatusOr<MassIndex> ModelMassIndex(const Measure& model,
                                         const Values& center, Work& work);

// Either measure may be a model, or both.
absl::StatusOr<ReKlBounds> ModelReKlBounds(const Measure& target,
                                           const Measure& approximation,
                                           const Balls& balls, double alpha,
                                           Work& work);

}  // namespace localmass::core

#endif  // CORE_FRONT_MODEL_CALLS_H_
