#ifndef CORE_NULL_DRAWS_DENSITY_AT_NULL_H_
#define CORE_NULL_DRAWS_DENSITY_AT_NULL_H_

#include <optional>

#include "absl/status/statusor.h"
#include "core/draws/series.h"
#include "core/null_draws/sorted_draws.h"
#include "localmass/core/answer.h"

namespace localmass::core {

struct DensityAtNull {
  std::optional<Estimate> log_density;  // Absent where the draws show none.
  // How far the fit reaches on its shorter side, which is 0 at an edge.
  double reach = 0;
  // Whether a pole or a narrow spike at the null is why there is no density.
  bool is_peak = false;
};

// The density at 0 of `offsets`, which `sorted` holds too. Draws that equal 0
// are left out. No window is narrower than `least_radius`.
absl::StatusOr<DensityAtNull> EstimateDensityAtNull(const Series& offsets,
                                                    const SortedDraws& sorted,
                                                    double least_radius,
                                                    Work& work);

}  // namespace localmass::core

#endif  // CORE_NULL_DRAWS_DENSITY_AT_NULL_H_
