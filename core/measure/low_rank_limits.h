// The limits and costs of Gaussians of low rank, which the server must know
// too.
#ifndef CORE_MEASURE_LOW_RANK_LIMITS_H_
#define CORE_MEASURE_LOW_RANK_LIMITS_H_

#include <algorithm>
#include <cstdint>

#include "core/measure/size.h"

namespace localmass::core {

// Up to this many, a method that needs principal axes gets them.
inline constexpr int64_t kMostDenseDimensions = 1024;
// The numbers in the table from which its masses are found.
inline constexpr int64_t kMostLowRankTableEntries = int64_t{1} << 25;

// What making the Gaussian and finding its masses takes, beyond the copies that
// any matrix has. Its diagonal spans so many `octaves`.
inline Demand DemandOfLowRank(double dimension, double columns,
                              double octaves) {
  // The table's bins also close in on the diagonal's end, digit by digit.
  const double nodes = std::min(dimension, 24 * (octaves + 54) + 2 * columns);
  // Tiny entries of the diagonal may each add a column.
  const double entries = 2 * (columns + 1) * (columns + 1);
  const double dense = std::min<double>(dimension, kMostDenseDimensions);
  return {
      .evaluations = 4 * FactorisationWork(dimension + 4 * columns, columns),
      .working_bytes =
          8 * (std::min<double>(nodes * entries, kMostLowRankTableEntries) +
               200 * entries + 12 * dimension + 4 * dense * dense)};
}

}  // namespace localmass::core

#endif  // CORE_MEASURE_LOW_RANK_LIMITS_H_
