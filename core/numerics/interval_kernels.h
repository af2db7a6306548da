#ifndef CORE_NUMERICS_INTERVAL_KERNELS_H_
#define CORE_NUMERICS_INTERVAL_KERNELS_H_

#include <array>
#include <cstddef>

// The vectorised mass of an interval under each of many normal laws.

namespace localmass::core {

// Each law has an interval around its own center.
struct NormalIntervals {
  static constexpr size_t kMost = 512;
  using List = std::array<double, kMost>;

  size_t count = 0;
  List locs = {};
  List scales = {};
  List centers = {};
};

// A result x of LogIntervalMasses is within this times max(1, |x|) of the
// truth.
inline constexpr double kLogErrorOfIntervals = 1e-13;

// log P(|X - center| < radius) for each law. Next to 0 it keeps its relative
// accuracy. It is NaN where another method must serve: for a scale of 0, and
// beyond 1e100 scales from the mean or below 1e-290 scales in radius.
void LogIntervalMasses(const NormalIntervals& laws, double radius,
                       NormalIntervals::List& log_masses);

}  // namespace localmass::core

#endif  // CORE_NUMERICS_INTERVAL_KERNELS_H_
