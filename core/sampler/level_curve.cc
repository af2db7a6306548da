#include "core/sampler/level_curve.h"

#include <algorithm>
#include <boost/math/quadrature/gauss.hpp>
#include <cmath>
#include <numeric>
#include <utility>

namespace localmass::core {

LevelCurve::LevelCurve(std::vector<double> places, std::vector<double> levels,
                       int nodes_in_polynomial)
    : places_(std::move(places)),
      levels_(std::move(levels)),
      nodes_(std::min<size_t>(nodes_in_polynomial, places_.size())),
      decays_{(levels_[1] - levels_[0]) / (places_[1] - places_[0]),
              (levels_.end()[-2] - levels_.back()) /
                  (places_.back() - places_.end()[-2])} {
  for (size_t k = 0; k + 1 < places_.size(); ++k)
    log_cells_.push_back(LogIntegralInCell(places_[k], places_[k + 1]));
}

size_t LevelCurve::CellOf(double place) const {
  return std::upper_bound(places_.begin() + 1, places_.end() - 1, place) -
         places_.begin() - 1;
}

double LevelCurve::SpacingAt(double place) const {
  const size_t cell = CellOf(place);
  return places_[cell + 1] - places_[cell];
}

double LevelCurve::At(double place) const {
  if (place < places_.front())
    return levels_.front() - decays_[0] * (places_.front() - place);
  if (place > places_.back())
    return levels_.back() - decays_[1] * (place - places_.back());
  const size_t first =
      std::min(std::max(CellOf(place) + 1, nodes_ / 2) - nodes_ / 2,
               places_.size() - nodes_);
  double level = 0;
  for (size_t i = first; i < first + nodes_; ++i) {
    double term = levels_[i];
    for (size_t j = first; j < first + nodes_; ++j) {
      if (j != i) term *= (place - places_[j]) / (places_[i] - places_[j]);
    }
    level += term;
  }
  return level;
}

double LevelCurve::LogIntegralInCell(double lower, double upper) const {
  // The rule is exact to rounding over the first fall, and nothing past the
  // second adds a digit.
  constexpr double kFallInPanel = 4;
  constexpr double kFallThatCounts = 80;
  double high = lower;
  double low = upper;
  if (At(high) < At(low)) std::swap(high, low);
  const double top = At(high);
  while (top - At(std::midpoint(high, low)) > kFallThatCounts / 2)
    low = std::midpoint(high, low);
  const int panels =
      1 + static_cast<int>(std::fmin(top - At(low), 2 * kFallThatCounts) /
                           kFallInPanel);
  const double width = (low - high) / panels;
  double sum = 0;
  for (int k = 0; k < panels; ++k) {
    sum += boost::math::quadrature::gauss<double, 10>::integrate(
        [&](double share) {
          return std::exp(At(high + (k + share) * width) - top);
        },
        0.0, 1.0);
  }
  return top + std::log(sum * std::abs(width));
}

double LevelCurve::LogIntegralPastEnd(Side side, double near,
                                      double far) const {
  const double decay = Decay(side);
  if (!(decay > 0)) return kInfinity;
  return At(near) - std::log(decay) +
         LogOneMinusExp(-decay * std::abs(far - near));
}

double LevelCurve::LogIntegral(double lower, double upper) const {
  double sum = kLogZero;
  if (!(lower < upper)) return sum;
  if (lower < places_.front())
    sum = LogIntegralPastEnd(Side::kBelow, std::min(upper, places_.front()),
                             lower);
  if (upper > places_.back()) {
    sum = LogAddExp(
        sum, LogIntegralPastEnd(Side::kAbove, std::max(lower, places_.back()),
                                upper));
  }
  for (size_t k = CellOf(lower); k <= CellOf(upper); ++k) {
    const double from = std::max(lower, places_[k]);
    const double to = std::min(upper, places_[k + 1]);
    if (from >= to) continue;
    const bool is_whole = from == places_[k] && to == places_[k + 1];
    sum =
        LogAddExp(sum, is_whole ? log_cells_[k] : LogIntegralInCell(from, to));
  }
  return sum;
}

}  // namespace localmass::core
