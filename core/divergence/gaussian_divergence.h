#ifndef CORE_DIVERGENCE_GAUSSIAN_DIVERGENCE_H_
#define CORE_DIVERGENCE_GAUSSIAN_DIVERGENCE_H_

#include "absl/status/statusor.h"
#include "core/divergence/comparison.h"
#include "core/exec/work.h"

namespace localmass::core {

// Compares two Gaussians, of any ranks, on Euclidean balls.
absl::StatusOr<Comparison> CompareGaussians(const Pairing& pairing, Work& work);

}  // namespace localmass::core

#endif  // CORE_DIVERGENCE_GAUSSIAN_DIVERGENCE_H_
