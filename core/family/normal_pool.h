#ifndef CORE_FAMILY_NORMAL_POOL_H_
#define CORE_FAMILY_NORMAL_POOL_H_

#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <vector>

#include "absl/types/span.h"
#include "core/family/line_measure.h"
#include "core/family/normal_band.h"

namespace localmass::core {

// Gathers weighted normal laws into one law, whose density and masses take a
// time that hardly grows with their number.
class NormalPool {
 public:
  // Makes room for laws of these scales.
  void Reserve(absl::Span<const double> scales);

  // False, and nothing is added, where the numbers are too extreme for sums
  // outside the logarithm.
  bool TryAdd(double loc, double scale, double weight) {
    const int exponent = ExponentOfUnit(scale);
    if (std::abs(exponent) > kMostExponent || weight < kLeastWeight ||
        std::abs(loc) > kFarthestLoc * scale) {
      return false;
    }
    if (bands_.empty()) bands_.resize(kBands);
    bands_[exponent + kMostExponent].Append(loc, 1 / scale, weight);
    return true;
  }

  void AddTo(LineMeasure& line) &&;

 private:
  // The bands' units run from 2^-kMostExponent to 2^kMostExponent.
  static constexpr int kMostExponent = 128;
  static constexpr size_t kBands = 2 * kMostExponent + 1;
  static constexpr double kLeastWeight = 1e-30;
  // In scales. Farther out, a grid's nodes would not be exact.
  static constexpr double kFarthestLoc = 1e12;

  // That of the band for this scale: std::ilogb, without the call.
  static int ExponentOfUnit(double scale) {
    return static_cast<int>(
        (std::bit_cast<int64_t>(scale * (std::numbers::sqrt2 / 2)) >> 52) -
        1023);
  }

  std::vector<NormalList> bands_;  // By the binary exponent of the scale.
};

}  // namespace localmass::core

#endif  // CORE_FAMILY_NORMAL_POOL_H_
