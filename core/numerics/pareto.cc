#include "core/numerics/pareto.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "absl/strings/str_format.h"
#include "core/numerics/log_math.h"

namespace localmass::core {
namespace {

constexpr size_t kShortestTail = 5;

// Zhang and Stephens (2009): average the parameter theta = -k / scale over a
// grid, weighted by its profile likelihood. The excesses are falling.
double FitShape(const std::vector<double>& excesses) {
  const auto count = static_cast<double>(excesses.size());
  const auto shape_at = [&](double theta) {
    double sum = 0;
    for (const double excess : excesses) sum += std::log1p(-theta * excess);
    return sum / count;
  };
  const double quartile =
      excesses[excesses.size() - static_cast<size_t>(std::lround(count / 4))];
  const int grid = 30 + static_cast<int>(std::sqrt(count));
  Scaled total;
  Scaled moment;
  for (int j = 0; j < grid; ++j) {
    const double theta =
        1 / excesses[0] + (1 - std::sqrt(grid / (j + 0.5))) / (3 * quartile);
    const double shape = shape_at(theta);
    const double log_likelihood =
        count * (std::log(-theta / shape) - shape - 1);
    total += {log_likelihood, 1};
    moment += {log_likelihood, theta};
  }
  // The weak prior at 1/2 that Pareto smoothed importance sampling uses.
  const double shape =
      (count * shape_at(moment.value / total.value) + 5) / (count + 10);
  return std::isnan(shape) ? kInfinity : shape;
}

}  // namespace

double ParetoThreshold(double draws) {
  return std::clamp(1 - 1 / std::log10(draws), 0.0, 0.7);
}

std::string DescribeHeavyTail(double shape, double threshold) {
  int digits = 2;
  const auto text = [&](double x) {
    return absl::StrFormat("%.*f", digits, x);
  };
  while (digits < 17 && text(shape) == text(threshold)) ++digits;
  return absl::StrFormat("Pareto k = %s, above %s", text(shape),
                         text(threshold));
}

std::optional<double> ParetoShape(std::vector<double> log_weights) {
  std::erase(log_weights, kLogZero);
  const auto count = static_cast<double>(log_weights.size());
  const auto length = static_cast<int64_t>(
      std::ceil(std::min(count / 5, 3 * std::sqrt(count))));
  if (length < static_cast<int64_t>(kShortestTail)) return kInfinity;
  std::ranges::partial_sort(log_weights, log_weights.begin() + length + 1,
                            std::greater());
  const double top = log_weights[0];
  const double cutoff = log_weights[length];
  // Weights that differ by rounding alone have no tail to speak of.
  if (top - cutoff < 1e-3 || log_weights[kShortestTail] == top)
    return std::nullopt;
  std::vector<double> excesses;
  for (int64_t i = 0; log_weights[i] > cutoff; ++i) {
    excesses.push_back(std::exp(log_weights[i] - top) - std::exp(cutoff - top));
  }
  return excesses.size() < kShortestTail ? kInfinity : FitShape(excesses);
}

}  // namespace localmass::core
