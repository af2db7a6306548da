#ifndef CORE_DRAWS_CELLS_H_
#define CORE_DRAWS_CELLS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/divergence/integrand.h"
#include "core/draws/series.h"

namespace localmass::core {

// One of two measures that are compared on cells.
struct CellSide {
  const Measure& measure;
  double effective_draws = kInfinity;  // Infinite for a known measure.
};

struct CellQuestion {
  CellSide p;
  CellSide q;
  Broadcast center;
  Norm norm = Norm::kEuclidean;
  double alpha = 0.5;
  bool center_is_cell = false;  // Where either side has an atom there.
};

// Cuts each ball into shells, and on the line into their two halves, each just
// large enough for draws to measure. The divergence of the cells' masses is at
// most that of the measures. Its error is the sampling error.
absl::StatusOr<std::vector<BothWays>> CellDivergences(
    const CellQuestion& question, absl::Span<const double> radii, Work& work);

}  // namespace localmass::core

#endif  // CORE_DRAWS_CELLS_H_
