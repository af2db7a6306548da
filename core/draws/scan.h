#ifndef CORE_DRAWS_SCAN_H_
#define CORE_DRAWS_SCAN_H_

#include <array>
#include <vector>

#include "core/numerics/line_point.h"

namespace localmass::core {

// An audit with no radius tries the tails beyond these quantiles of the two
// measures' equal mixture. Balls in the bulk miss a funnel.
inline constexpr std::array<double, 4> kScanQuantiles = {0.05, 0.2, 0.8, 0.95};
// A known measure's tails end at this quantile and its opposite.
inline constexpr double kScanEnd = 1e-6;
// It also tries the heaviest atoms, in balls that hold nothing else.
inline constexpr int kMostScannedAtoms = 4;
inline constexpr double kAtomRadius = 1e-300;

struct TailBall {
  // Where the ball ends, towards the bulk.
  double Edge() const { return center - Sign(side) * radius; }

  double center = 0;
  double radius = 0;
  Side side = Side::kBelow;
};

// Balls that hold `lowest` or `highest`, and stop just short of a quantile. A
// tail of no length has none.
std::vector<TailBall> TailBalls(double lowest, double highest,
                                const std::array<double, 4>& quantiles);

}  // namespace localmass::core

#endif  // CORE_DRAWS_SCAN_H_
