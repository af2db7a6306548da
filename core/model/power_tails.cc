#include "core/model/power_tails.h"

#include <algorithm>
#include <cmath>

#include "core/exec/status_macros.h"

namespace localmass::core {
namespace {

// The density is compared at 1, this, and its square times a ray's first step.
constexpr double kTailStride = 1e3;
constexpr double kSlackOfPower = 0.05;
// A tail that starts this many nats below the bulk adds nothing to a variance
// within that reach.
constexpr double kNegligibleDrop = 7;

// Where the density falls as r^-k in a cone of m dimensions, the variance is
// finite only if k > m + 2.
absl::StatusOr<bool> FallsTooSlowly(const LogPosterior& posterior,
                                    const Values& center, const Values& step,
                                    const Values& widths, Work& work) {
  const auto along = [&](double steps) {
    Values point = center;
    for (size_t j = 0; j < point.size(); ++j) point[j] += steps * step[j];
    return point;
  };
  const Values far = along(Square(kTailStride));
  LOCALMASS_ASSIGN_OR_RETURN(const double at_far, posterior.ValueAt(far, work));
  if (!std::isfinite(at_far)) return false;
  LOCALMASS_ASSIGN_OR_RETURN(const double at_middle,
                             posterior.ValueAt(along(kTailStride), work));
  const double power = (at_middle - at_far) / std::log(kTailStride);
  const auto has_variance = [&](double dimensions) {
    return !(power < dimensions + 2 + kSlackOfPower);
  };
  if (has_variance(static_cast<double>(center.size()))) return false;
  double dimensions = 0;
  for (size_t j = 0; j < center.size(); ++j) {
    Values beside = far;
    beside[j] += kTailStride * widths[j];
    LOCALMASS_ASSIGN_OR_RETURN(const double there,
                               posterior.ValueAt(beside, work));
    if (widths[j] > 0 && std::abs(there - at_far) < 0.1) ++dimensions;
  }
  dimensions = std::max(dimensions, 1.0);
  if (has_variance(dimensions)) return false;
  LOCALMASS_ASSIGN_OR_RETURN(const double at_near,
                             posterior.ValueAt(along(1), work));
  return std::isfinite(at_near) &&
         at_near - at_far <
             2 * (dimensions + 2) * std::log(kTailStride) + kNegligibleDrop;
}

}  // namespace

absl::StatusOr<std::vector<size_t>> CoordinatesWithoutVariance(
    const LogPosterior& posterior, const Values& center,
    const std::vector<MarginalSummary>& marginals, Work& work) {
  const size_t d = center.size();
  Values widths(d);
  Values medians(d);
  for (size_t j = 0; j < d; ++j) {
    widths[j] = marginals[j].upper.value - marginals[j].lower.value;
    medians[j] = marginals[j].median.value;
    if (!std::isfinite(widths[j])) return std::vector<size_t>{j};
  }
  std::vector<size_t> heavy;
  for (size_t j = 0; j < d; ++j) {
    for (const double sign : {1, -1}) {
      if (widths[j] == 0) break;
      Values step(d);
      step[j] = sign * widths[j];
      LOCALMASS_ASSIGN_OR_RETURN(
          const bool is_slow,
          FallsTooSlowly(posterior, center, step, widths, work));
      if (!is_slow) continue;
      heavy.push_back(j);
      break;
    }
  }
  if (!heavy.empty() || std::ranges::count(medians, 0.0) == std::ssize(medians))
    return heavy;
  // Under separation, the likelihood stays level along this ray.
  LOCALMASS_ASSIGN_OR_RETURN(
      const bool is_slow,
      FallsTooSlowly(posterior, medians, medians, widths, work));
  for (size_t j = 0; is_slow && j < d; ++j) {
    if (medians[j] != 0) heavy.push_back(j);
  }
  return heavy;
}

}  // namespace localmass::core
