#ifndef CORE_TESTING_SAMPLED_H_
#define CORE_TESTING_SAMPLED_H_

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <string>
#include <vector>

#include "core/testing/expect.h"
#include "gtest/gtest.h"

namespace localmass::core {

// Whether a 95% interval is no wider than `tolerance` asks, and holds the truth
// once it is doubled, which leaves one chance in a thousand.
inline testing::AssertionResult Holds(const Estimate& estimate, double truth,
                                      double tolerance) {
  const double error = estimate.value - estimate.lower;
  if (error <= tolerance && std::abs(estimate.value - truth) <=
                                2 * error + 1e-12 * (1 + std::abs(truth))) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure()
         << estimate.value << " +- " << error << " misses " << truth << " by "
         << estimate.value - truth;
}

// With the interval as it is reported, for tests over many seeds.
inline bool Covers(const Estimate& estimate, double truth) {
  return estimate.lower <= truth && truth <= estimate.upper;
}

template <typename Answer>
bool Warns(const Answer& answer, const std::string& code) {
  return std::ranges::count(answer.warnings, code, &Warning::code) > 0;
}

// By Simpson's rule, which the library does not use.
inline double Simpson(const std::function<double(double)>& function,
                      double from, double to, int steps = 2000) {
  double sum = function(from) + function(to);
  for (int i = 1; i < steps; ++i)
    sum += (i % 2 == 1 ? 4 : 2) * function(from + (to - from) * i / steps);
  return sum * (to - from) / steps / 3;
}

inline double OverDisc(const std::function<double(double, double)>& function,
                       const Values& center, double radius) {
  return Simpson(
      [&](double t) {
        return t * Simpson(
                       [&](double angle) {
                         return function(center[0] + t * std::cos(angle),
                                         center[1] + t * std::sin(angle));
                       },
                       0, 2 * std::numbers::pi, 200);
      },
      0, radius, 200);
}

inline double Phi(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }
inline double Bell(double z) {
  return std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi);
}

}  // namespace localmass::core

#endif  // CORE_TESTING_SAMPLED_H_
