// Gaussians that take time and memory linear in their dimension.
#ifndef LOCALMASS_CORE_LOW_RANK_H_
#define LOCALMASS_CORE_LOW_RANK_H_

#include <optional>

#include "absl/status/statusor.h"
#include "localmass/core/context.h"
#include "localmass/core/measure.h"

namespace localmass::core {

// The d x d matrix diag(diagonal) + factor * middle * factor'.
struct LowRank {
  Values diagonal;  // One value per coordinate, or one for all; none negative.
  Matrix factor;    // d x k.
  // Symmetric and k x k, and perhaps indefinite. The default is the identity.
  std::optional<Matrix> middle;
};

// An empty mean is 0. The covariance may be singular, and the precision may
// not.
absl::StatusOr<Measure> GaussianFromLowRankCovariance(
    Values mean, const LowRank& covariance, const Context& context = {});
absl::StatusOr<Measure> GaussianFromLowRankPrecision(
    Values mean, const LowRank& precision, const Context& context = {});

}  // namespace localmass::core

#endif  // LOCALMASS_CORE_LOW_RANK_H_
