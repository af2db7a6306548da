#ifndef CORE_DIVERGENCE_BOX_DIVERGENCE_H_
#define CORE_DIVERGENCE_BOX_DIVERGENCE_H_

#include "absl/status/statusor.h"
#include "core/divergence/comparison.h"
#include "core/exec/work.h"
#include "core/prepare/independent_coordinates.h"

namespace localmass::core {

// Compares measures with independent coordinates on maximum-norm balls, using
//
//   D = p(B) f(q(B) / p(B)) + q(B)^alpha p(B)^(1 - alpha) * D(conditioned on
//   B),
//
// whose terms are not negative, and whose last factor splits over coordinates.
absl::StatusOr<Comparison> CompareOnBoxes(const Pairing& pairing,
                                          const IndependentCoordinates& p,
                                          const IndependentCoordinates& q,
                                          Work& work);

}  // namespace localmass::core

#endif  // CORE_DIVERGENCE_BOX_DIVERGENCE_H_
