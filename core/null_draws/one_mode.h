// A bound that rests on one mode, and the signs that there are more.
#ifndef CORE_NULL_DRAWS_ONE_MODE_H_
#define CORE_NULL_DRAWS_ONE_MODE_H_

#include <optional>

#include "absl/status/statusor.h"
#include "core/draws/series.h"
#include "core/null_draws/sorted_draws.h"

namespace localmass::core {

// An upper bound on the log of the mean density of `offsets` within `radius` of
// 0, which fails with probability `risk`. A density that rises from the null
// towards the draws is there at most its mean between the null and any nearer
// draw. Absent where the draws show no such rise.
absl::StatusOr<std::optional<double>> LogDensityBound(const Series& offsets,
                                                      const SortedDraws& sorted,
                                                      double radius,
                                                      double risk, Work& work);

// Whether some interval is clearly less dense than one on each side of it.
bool ShowsSeveralModes(const SortedDraws& sorted, double effective_draws);

// Whether the halves of the chains differ far more than those of a run that has
// converged, by the R-hat of the draws' ranks.
bool ChainsDisagree(const Series& offsets, const SortedDraws& sorted);

}  // namespace localmass::core

#endif  // CORE_NULL_DRAWS_ONE_MODE_H_
