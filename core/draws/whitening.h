#ifndef CORE_DRAWS_WHITENING_H_
#define CORE_DRAWS_WHITENING_H_

#include "absl/status/statusor.h"
#include "core/draws/series.h"

namespace localmass::core {

// Distances from a point in units that make the draws round. The exponent is
// the same in any such units, and in these the draws reach it soonest.
struct Whitened {
  Series distances;
  double log_determinant = 0;  // Of the map from these units to the draws' own.
};

absl::StatusOr<Whitened> Whiten(const DrawsNode& draws, Broadcast center,
                                Work& work);

}  // namespace localmass::core

#endif  // CORE_DRAWS_WHITENING_H_
