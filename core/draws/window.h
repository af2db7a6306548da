#ifndef CORE_DRAWS_WINDOW_H_
#define CORE_DRAWS_WINDOW_H_

#include <array>
#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "core/draws/batches.h"
#include "core/draws/series.h"

namespace localmass::core {

// For a draw at u times a window's radius: -log u, u and u^2.
using Statistics = std::array<double, 3>;

// The draws within some radius of a point.
struct Window {
  struct BatchSums {
    double weight = 0;
    Statistics statistics = {};
  };

  // Of `of_share` * log(share) + of_means . means, as the chain shows it.
  SumVariance VarianceOf(const Statistics& of_means, double of_share = 0) const;

  const Batches* batches = nullptr;
  double radius = 0;
  double share = 0;  // Of all the weight.
  double size = 0;   // How many draws of equal weight they are worth at best.
  Statistics means = {};
  std::vector<BatchSums> sums;
  std::vector<double> all_weights;  // Of each batch.
};

// Windows that grow by a constant factor, from `fewest` draws to nearly all.
// The distances are positive.
absl::StatusOr<std::vector<Window>> NestedWindows(const Series& distances,
                                                  const Batches& batches,
                                                  double fewest, Work& work);

}  // namespace localmass::core

#endif  // CORE_DRAWS_WINDOW_H_
