#ifndef CORE_MASS_PRODUCT_MASS_H_
#define CORE_MASS_PRODUCT_MASS_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "core/mass/distance_profile.h"

namespace localmass::core {

// Each has its own lattice in memory.
inline constexpr size_t kMostDistinctFactors = 2048;
// Beyond this, the finest lattice is too coarse.
inline constexpr int64_t kMostConvolvedDimensions = 100'000;

// Some independent factors that are all alike.
struct AlikeFactors {
  MassFunction masses;  // Of one.
  int64_t count = 1;
};

// Euclidean balls of a product. The squared distance is a sum of independent
// terms, whose laws are put on a lattice, tilted so that the ball's boundary is
// typical, and convolved. The lattice is halved until the mass settles.
absl::StatusOr<LogMasses> ProductMasses(
    const std::vector<AlikeFactors>& factors, absl::Span<const double> radii,
    Work& work);

}  // namespace localmass::core

#endif  // CORE_MASS_PRODUCT_MASS_H_
