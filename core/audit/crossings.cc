#include "core/audit/crossings.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <tuple>

#include "core/audit/bracket.h"

namespace localmass::core {
namespace {

// Of the log ratio at a crossing. The missing mass is stationary there, so its
// error is about the square of this.
constexpr double kTolerance = 1e-5;

double Difference(double log_p, double log_q) {
  return log_p == log_q ? 0 : log_p - log_q;
}

// A point at which f has the other sign, near an extremum at `middle` that
// stops short of 0 on the grid. Searches by golden sections.
template <typename Function>
std::optional<Evaluation> FindExcursion(const Function& f, Evaluation left,
                                        Evaluation middle, Evaluation right) {
  constexpr double kGoldenShare = 0.382;
  constexpr int kSteps = 24;
  const bool positive = middle.value > 0;
  const auto distance = [](const Evaluation& at) { return std::abs(at.value); };
  if ((left.value > 0) != positive || (right.value > 0) != positive ||
      distance(middle) >= distance(left) ||
      distance(middle) > distance(right)) {
    return std::nullopt;
  }
  for (int step = 0; step < kSteps; ++step) {
    // A convex function stays above the lines through `middle` from either
    // side.
    const double before = middle.x - left.x;
    const double after = right.x - middle.x;
    if (!(before > 0 && after > 0)) break;
    const double reach =
        std::max((distance(left) - distance(middle)) * after / before,
                 (distance(right) - distance(middle)) * before / after);
    if (2 * reach < distance(middle)) break;
    const bool rightward = after > before;
    const double x = middle.x + kGoldenShare * (rightward ? after : -before);
    const Evaluation next = {x, f(x)};
    if ((next.value > 0) != positive) return next;
    if (distance(next) < distance(middle)) {
      (rightward ? left : right) = std::exchange(middle, next);
    } else {
      (rightward ? right : left) = next;
    }
  }
  return std::nullopt;
}

}  // namespace

void DensityRatio::Tabulate() {
  points_.clear();
  const auto& of_p = p_.Grid();
  const auto& of_q = q_.Grid();
  auto a = of_p.begin();
  auto b = of_q.begin();
  const auto place = [](const auto& it) { return std::tie(it->x, it->side); };
  while (a != of_p.end() || b != of_q.end()) {
    const bool on_p =
        b == of_q.end() || (a != of_p.end() && place(a) <= place(b));
    const bool on_q = !on_p || (b != of_q.end() && place(a) == place(b));
    const KnownSide::GridPoint& point = on_p ? *a : *b;
    points_.push_back(
        {point.x,
         Difference(
             on_p ? (a++)->log_density : p_.LogDensity(point.x, point.side),
             on_q ? (b++)->log_density : q_.LogDensity(point.x, point.side))});
  }
}

void DensityRatio::AddCrossings(double sign, double level,
                                std::vector<double>& crossings) {
  const auto excess = [&](double x) {
    return sign * Difference(p_.LogDensity(x, Side::kAbove),
                             q_.LogDensity(x, Side::kAbove)) -
           level;
  };
  const auto at = [&](size_t i) {
    return Evaluation{points_[i].x, sign * points_[i].log_ratio - level};
  };
  const auto add_root = [&](const Evaluation& a, const Evaluation& b) {
    crossings.push_back(a.value > 0 ? FindRoot(excess, a, b, kTolerance)
                                    : FindRoot(excess, b, a, kTolerance));
  };
  for (size_t i = 1; i < points_.size(); ++i) {
    if ((at(i - 1).value > 0) != (at(i).value > 0)) {
      add_root(at(i - 1), at(i));
    } else if (i + 1 < points_.size()) {
      const auto beyond = FindExcursion(excess, at(i - 1), at(i), at(i + 1));
      if (!beyond) continue;
      add_root(at(i - 1), *beyond);
      add_root(*beyond, at(i + 1));
    }
  }
  std::ranges::sort(crossings);
}

}  // namespace localmass::core
