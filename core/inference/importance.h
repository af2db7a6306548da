#ifndef CORE_INFERENCE_IMPORTANCE_H_
#define CORE_INFERENCE_IMPORTANCE_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "core/exec/work.h"
#include "core/inference/draw_and_weigh.h"

namespace localmass::core {

// The relative error that sampling aims at unless it is given one, and the
// error past which it then warns.
inline constexpr double kSamplingTolerance = 3e-3;
inline constexpr double kWorstSamplingError = 3e-2;

struct Goal {
  // For a share of the context's tolerance and budget.
  static Goal Of(const Context& context, double share_of_tolerance,
                 double share_of_budget);

  double tolerance = 0;
  double budget = 0;
  double log_floor = kLogZero;  // An absolute error that is small enough.
  size_t functions = 1;
  size_t controlled = 1;  // The first ones, which must meet the tolerance.
  double least_points = 0;
  double least_in_replicate = 128;
  uint32_t points_in_block = Rounds().points_in_block;
  bool check_weights = true;
};

// The sums over the strata, by randomised quasi-Monte Carlo. Each error is half
// the width of a 95% interval. Warns where the weights are too heavy for that.
absl::StatusOr<std::vector<Scaled>> Integrate(
    const std::vector<Stratum>& strata, const Goal& goal, uint64_t seed,
    Work& work);

// Says that sampling found no mass in a ball that may have some.
void WarnOfEmptyBall(Work& work);

// How far a logarithm may be from that of a sum with this relative error.
double LogError(double relative_error);

}  // namespace localmass::core

#endif  // CORE_INFERENCE_IMPORTANCE_H_
