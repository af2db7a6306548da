#ifndef CORE_MASS_LOW_RANK_MASS_H_
#define CORE_MASS_LOW_RANK_MASS_H_

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/exec/work.h"
#include "core/mass/log_mass.h"
#include "core/measure/node.h"

namespace localmass::core {

// Whether it is a Gaussian of low rank, or a product of such with others.
bool IsLowRankGaussian(const Measure& measure);

// Whether its factor is so wide that principal axes would take less time.
bool IsQuickerInDenseForm(const Measure& gaussian);

// Of Euclidean balls. `fine` is as for GaussianContour.
absl::StatusOr<LogMasses> LowRankMasses(const Measure& gaussian,
                                        Broadcast center,
                                        absl::Span<const double> radii,
                                        bool fine, Work& work);

}  // namespace localmass::core

#endif  // CORE_MASS_LOW_RANK_MASS_H_
