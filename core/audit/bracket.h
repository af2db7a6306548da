#ifndef CORE_AUDIT_BRACKET_H_
#define CORE_AUDIT_BRACKET_H_

#include <algorithm>
#include <cmath>
#include <numeric>

namespace localmass::core {

// A point between two others. It halves their ratio where that is large, so
// that bisection reaches any scale in a few steps.
inline double PointBetween(double a, double b) {
  const double small = std::min(std::abs(a), std::abs(b));
  const double large = std::max(std::abs(a), std::abs(b));
  if (small == 0 || (a < 0) != (b < 0) || large < 8 * small)
    return std::midpoint(a, b);
  return std::copysign(std::sqrt(small) * std::sqrt(large), a);
}

struct Evaluation {
  double x = 0;
  double value = 0;
};

// An x at which |f| is within the tolerance, or else the nearest point to a
// jump on its positive side. Uses the Illinois form of the secant method.
template <typename Function>
double FindRoot(const Function& f, Evaluation positive, Evaluation negative,
                double tolerance) {
  constexpr int kSecantSteps = 16;
  constexpr int kMostSteps = 100;
  const Evaluation* last_moved = nullptr;
  for (int step = 0; step < kMostSteps; ++step) {
    const double share = positive.value / (positive.value - negative.value);
    double x = PointBetween(positive.x, negative.x);
    if (x == positive.x || x == negative.x) break;
    // Far apart, the values say little about the place of the root.
    if (step < kSecantSteps && share > 1e-6 && share < 1 - 1e-6 &&
        positive.value - negative.value < 100) {
      x = positive.x + share * (negative.x - positive.x);
    }
    const double value = f(x);
    if (std::abs(value) <= tolerance) return x;
    Evaluation& moved = value > 0 ? positive : negative;
    if (last_moved == &moved) (value > 0 ? negative : positive).value /= 2;
    moved = {x, value};
    last_moved = &moved;
  }
  return positive.x;
}

}  // namespace localmass::core

#endif  // CORE_AUDIT_BRACKET_H_
