#include "core/divergence/bounds.h"

#include <algorithm>
#include <boost/math/tools/toms748_solve.hpp>
#include <cmath>
#include <cstdint>

namespace localmass::core {
namespace {

// Past this, a ratio is 0 or infinite as a double.
constexpr double kLargestLogRatio = 745;

// The ratio u with f(u) = N, on the side of 1 that `sign` gives, rounded away
// from 1.
double RatioOfCost(double log_cost, double alpha, double sign) {
  if (log_cost == kLogZero) return 1;
  const auto miss = [&](double log_size) {
    return LogGenerator(sign * std::exp(log_size), alpha) - log_cost;
  };
  double low = std::log(kEpsilon);
  double high = std::log(kLargestLogRatio);
  const double miss_low = miss(low);
  const double miss_high = miss(high);
  if (miss_high <= 0) return sign > 0 ? kInfinity : 0;
  if (miss_low >= 0) return 1 + sign * kEpsilon;
  std::uintmax_t iterations = 200;
  high = boost::math::tools::toms748_solve(
             miss, low, high, miss_low, miss_high,
             [](double a, double b) { return b - a < 1e-13; }, iterations)
             .second;
  return std::exp(sign * std::exp(high + 1e-13)) * (1 + sign * kEpsilon);
}

}  // namespace

DirectedReKl BoundsFrom(const Divergence& divergence, const LogMass& base,
                        double alpha) {
  const Scaled& total = divergence.total;
  // Where the logarithm is huge, its own rounding is the larger error.
  const double rounding = std::isfinite(total.log_scale)
                              ? 2 * kEpsilon * std::abs(total.log_scale)
                              : 0;
  const double log_upper = total.LogUpper() + rounding;
  DirectedReKl result{
      .log_divergence = total.Log(),
      .relative_error = total.RelativeError() + rounding,
      .singular_part =
          std::exp(SingularPart(divergence.singular_mass, alpha).Log()),
      .log_absolute_bound =
          kLog2 +
          (log_upper + std::log(std::max(1.0, (1 - alpha) / alpha))) / 2};
  if (base.value == kLogZero) return result;

  const double log_n =
      log_upper == kLogZero ? kLogZero : log_upper - base.value + base.error;
  result.normalized = {
      .log_divergence = result.log_divergence - base.value,
      .relative_bound =
          2 / alpha * std::exp((log_n + LogAddExp(log_n, kLog2)) / 2),
      .ratio_lower = log_n >= 0 ? 0 : RatioOfCost(log_n, alpha, -1),
      .ratio_upper = RatioOfCost(log_n, alpha, 1)};
  return result;
}

}  // namespace localmass::core
