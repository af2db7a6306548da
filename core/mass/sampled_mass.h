#ifndef CORE_MASS_SAMPLED_MASS_H_
#define CORE_MASS_SAMPLED_MASS_H_

#include "absl/status/statusor.h"
#include "core/exec/work.h"
#include "core/mass/log_mass.h"
#include "core/measure/node.h"
#include "localmass/core/ball_mass.h"

namespace localmass::core {

// Masses of any measure that is made of densities and atoms, by importance
// sampling with a proposal fitted to each ball. A ball in which no point had
// mass gets -infinity with an infinite error.
absl::StatusOr<LogMasses> SampledMasses(const Measure& measure,
                                        Broadcast center,
                                        absl::Span<const double> radii,
                                        Norm norm, Work& work);

}  // namespace localmass::core

#endif  // CORE_MASS_SAMPLED_MASS_H_
