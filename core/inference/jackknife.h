#ifndef CORE_INFERENCE_JACKKNIFE_H_
#define CORE_INFERENCE_JACKKNIFE_H_

#include <array>

#include "core/numerics/sobol.h"
#include "localmass/core/answer.h"

namespace localmass::core {

// A statistic of every replicate but one, for each, and last of them all.
struct Jackknife {
  // From sums for each replicate.
  template <typename Sum, typename Statistic>
  static Jackknife Of(const std::array<Sum, kReplicates>& sums,
                      const Statistic& statistic) {
    // Subtracting one from the total would cancel where it outweighs the rest.
    std::array<Sum, kReplicates + 1> after{};
    for (int r = kReplicates; r-- > 0;) (after[r] = after[r + 1]) += sums[r];
    Jackknife result;
    Sum before{};
    for (int r = 0; r < kReplicates; ++r) {
      result.values[r] = statistic(after[r + 1] += before);
      before += sums[r];
    }
    result.values.back() = statistic(after[0]);
    return result;
  }

  Jackknife& operator+=(const Jackknife& other) {
    for (size_t r = 0; r < values.size(); ++r) values[r] += other.values[r];
    return *this;
  }

  double value() const { return values.back(); }
  // Half the width of a 95% interval.
  double Error() const;
  Estimate ToEstimate(double divisor = 1) const;

  std::array<double, kReplicates + 1> values{};
};

}  // namespace localmass::core

#endif  // CORE_INFERENCE_JACKKNIFE_H_
