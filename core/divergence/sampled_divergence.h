#ifndef CORE_DIVERGENCE_SAMPLED_DIVERGENCE_H_
#define CORE_DIVERGENCE_SAMPLED_DIVERGENCE_H_

#include "absl/status/statusor.h"
#include "core/divergence/comparison.h"
#include "core/exec/work.h"
#include "localmass/core/ball_mass.h"

namespace localmass::core {

// Any two measures that are made of densities and atoms. On each subspace, the
// non-negative cost is sampled from the proposals that fit either measure.
absl::StatusOr<Comparison> CompareBySampling(const Pairing& pairing, Norm norm,
                                             Work& work);

}  // namespace localmass::core

#endif  // CORE_DIVERGENCE_SAMPLED_DIVERGENCE_H_
