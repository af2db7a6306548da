#ifndef CORE_MASS_GAUSSIAN_BOX_H_
#define CORE_MASS_GAUSSIAN_BOX_H_

#include "absl/status/statusor.h"
#include "core/exec/work.h"
#include "core/mass/log_mass.h"
#include "core/measure/node.h"

namespace localmass::core {

// Maximum-norm balls of a correlated Gaussian, singular or not: Genz's
// integral over one coordinate after another (1992), with Botev's tilt (2017).
absl::StatusOr<LogMasses> GaussianBoxMasses(const Measure& gaussian,
                                            Broadcast center,
                                            absl::Span<const double> radii,
                                            Work& work);

}  // namespace localmass::core

#endif  // CORE_MASS_GAUSSIAN_BOX_H_
