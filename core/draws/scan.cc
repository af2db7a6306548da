#include "core/draws/scan.h"

#include <algorithm>
#include <cmath>

#include "core/numerics/log_math.h"

namespace localmass::core {

std::vector<TailBall> TailBalls(double lowest, double highest,
                                const std::array<double, 4>& quantiles) {
  std::vector<TailBall> balls;
  for (size_t i = 0; i < quantiles.size(); ++i) {
    const Side side = kScanQuantiles[i] < 0.5 ? Side::kBelow : Side::kAbove;
    const double end = side == Side::kBelow ? lowest : highest;
    const double length = Sign(side) * (end - quantiles[i]);
    // The margin keeps an atom at either end clear of the boundary's rounding.
    const double margin =
        16 * kEpsilon * std::max(std::abs(end), std::abs(quantiles[i]));
    if (!(length > 4 * margin)) continue;
    balls.push_back(
        {.center = quantiles[i] + Sign(side) * (length / 2 + margin),
         .radius = length / 2,
         .side = side});
  }
  return balls;
}

}  // namespace localmass::core
