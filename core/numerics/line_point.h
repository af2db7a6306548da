#ifndef CORE_NUMERICS_LINE_POINT_H_
#define CORE_NUMERICS_LINE_POINT_H_

#include <cmath>
#include <compare>
#include <limits>

#include "core/numerics/log_math.h"

namespace localmass::core {

enum class Side { kBelow = -1, kAbove = 1 };

inline double Sign(Side side) { return static_cast<int>(side); }

// A position on the line, as the exact sum of two doubles. So center + radius
// differs from the center even where it is nearer than the next double.
struct Place {
  static Place Sum(double a, double b) {
    const double high = a + b;
    if (std::isinf(high)) return {.high = high};
    const double b_part = high - a;
    return {.high = high, .low = (a - (high - b_part)) + (b - b_part)};
  }

  double Minus(const Place& other) const {
    return (high - other.high) + (low - other.low);
  }

  friend auto operator<=>(const Place&, const Place&) = default;

  double high = 0;
  double low = 0;  // At most half the spacing of doubles at `high`.
};

// A step away from a Place. The step may be far too short for a double, as it
// must be to reach the mass of gamma(0.001) next to 0.
struct LinePoint {
  // Below this, log_step holds the step's length and `step` only its sign.
  static constexpr double kShortStep = 1e-290;
  static constexpr double kShortestStep =
      std::numeric_limits<double>::denorm_min();

  // As near to `place` as can be, on one side of it.
  static LinePoint Beside(const Place& place, Side side) {
    return {
        .base = place, .step = Sign(side) * kShortestStep, .log_step = -750};
  }

  double Minus(const Place& place) const { return base.Minus(place) + step; }

  double LogDistance(const Place& place) const {
    if (std::abs(step) < kShortStep && base == place) return log_step;
    return std::log(std::abs(Minus(place)));
  }

  Place base;
  double step = 0;
  double log_step = kLogZero;
};

}  // namespace localmass::core

#endif  // CORE_NUMERICS_LINE_POINT_H_
