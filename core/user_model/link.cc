#include "core/user_model/link.h"

#include <algorithm>

namespace localmass::core {

double Link::ToLine(double x, double offset) const {
  if (!IsBounded() || std::isinf(x + offset)) return (x - shift) + offset;
  const auto log_distance = [](double bound, double distance) {
    return std::isfinite(bound) ? std::log(std::max(distance, 0.0)) : 0;
  };
  return log_distance(lower, (x - lower) + offset) -
         log_distance(upper, (upper - x) - offset) - shift;
}

double Link::FromLine(double place) const {
  const double t = place + shift;
  if (!IsBounded()) return t;
  if (std::isinf(upper)) return lower + std::exp(t);
  if (std::isinf(lower)) return upper - std::exp(-t);
  const double distance = (upper - lower) / (1 + std::exp(std::abs(t)));
  return t < 0 ? lower + distance : upper - distance;
}

double Link::LogJacobian(double place) const {
  const double t = place + shift;
  if (!IsBounded()) return 0;
  if (std::isinf(upper)) return t;
  if (std::isinf(lower)) return -t;
  return std::log(upper - lower) - Softplus(t) - Softplus(-t);
}

double Link::SlopeOfLogJacobian(double place) const {
  if (!IsBounded()) return 0;
  if (std::isinf(upper)) return 1;
  if (std::isinf(lower)) return -1;
  return -std::tanh((place + shift) / 2);
}

double Link::Reach(Side side, double precision) const {
  constexpr double kFewestRoundings = 200;
  const double bound = Bound(side);
  if (std::isinf(bound)) return bound;
  // A model may square the distance, and must not underflow.
  const double least = precision > kEpsilon ? 1e-17 : 1e-150;
  return ToLine(bound, -Sign(side) * std::max(kFewestRoundings * precision *
                                                  std::abs(bound),
                                              least));
}

}  // namespace localmass::core
