#include "core/draws/window.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "core/exec/status_macros.h"
#include "core/numerics/log_math.h"

namespace localmass::core {
namespace {

constexpr double kLargestShare = 0.9;
// More values than this are thinned to choose the larger radii.
constexpr int64_t kMostSorted = 1 << 17;

// Each radius lies between two distinct distances, so that ties fall whole.
std::vector<double> WindowRadii(const Series& distances, double fewest) {
  std::vector<double> sorted = distances.values;
  const int64_t stride = (distances.size() + kMostSorted - 1) / kMostSorted;
  std::vector<double> thinned;
  for (int64_t i = 0; i < distances.size(); i += stride)
    thinned.push_back(sorted[i]);
  std::ranges::sort(thinned);
  if (stride == 1) {
    sorted = thinned;
  } else {
    std::erase_if(sorted, [&](double t) {
      return t >= thinned[std::ssize(thinned) / stride];
    });
    std::ranges::sort(sorted);
  }
  std::vector<double> radii;
  for (int step = 0;; ++step) {
    const double count = kLargestShare * static_cast<double>(distances.size()) *
                         std::pow(std::numbers::sqrt2, -step);
    if (count < fewest) break;
    const auto rank = static_cast<int64_t>(count);
    const bool exact = rank + 1 < std::ssize(sorted);
    const std::vector<double>& list = exact ? sorted : thinned;
    const double last = list[exact ? rank : rank / stride];
    const auto next = std::ranges::upper_bound(list, last);
    if (next == list.end()) continue;
    const double radius =
        std::max(std::midpoint(last, *next), std::nextafter(last, kInfinity));
    if (radii.empty() || radius < radii.back()) radii.push_back(radius);
  }
  std::ranges::reverse(radii);
  return radii;
}

// Adds the draws of the next smaller window.
void AddInner(const Window& inner, Window& outer) {
  const double log_ratio = std::log(inner.radius) - std::log(outer.radius);
  const double ratio = std::exp(log_ratio);
  for (size_t i = 0; i < outer.sums.size(); ++i) {
    const auto& [weight, statistics] = inner.sums[i];
    outer.sums[i].weight += weight;
    outer.sums[i].statistics[0] += statistics[0] - weight * log_ratio;
    outer.sums[i].statistics[1] += statistics[1] * ratio;
    outer.sums[i].statistics[2] += statistics[2] * ratio * ratio;
  }
}

}  // namespace

SumVariance Window::VarianceOf(const Statistics& of_means,
                               double of_share) const {
  const double weight =
      share * std::reduce(all_weights.begin(), all_weights.end());
  std::vector<double> residuals(sums.size());
  for (size_t i = 0; i < sums.size(); ++i) {
    double residual = of_share * (sums[i].weight - share * all_weights[i]);
    for (size_t j = 0; j < means.size(); ++j) {
      residual +=
          of_means[j] * (sums[i].statistics[j] - means[j] * sums[i].weight);
    }
    residuals[i] = residual / weight;
  }
  return batches->VarianceOfSum(residuals);
}

absl::StatusOr<std::vector<Window>> NestedWindows(const Series& distances,
                                                  const Batches& batches,
                                                  double fewest, Work& work) {
  const std::vector<double> radii = WindowRadii(distances, fewest);
  std::vector<Window> windows;
  windows.reserve(radii.size());
  for (const double radius : radii) {
    windows.push_back({.batches = &batches,
                       .radius = radius,
                       .sums = std::vector<Window::BatchSums>(batches.size())});
  }
  std::vector<double> all_weights(batches.size());
  std::vector<double> square_weights(radii.size());
  for (int64_t batch = 0; batch < batches.size(); ++batch) {
    const int64_t begin = batches.Begin(batch) * distances.per_row;
    const int64_t end = batches.End(batch) * distances.per_row;
    LOCALMASS_RETURN_IF_ERROR(work.Spend(2 * static_cast<double>(end - begin)));
    for (int64_t i = begin; i < end; ++i) {
      const double weight = distances.Weight(i);
      all_weights[batch] += weight;
      const auto shell =
          std::ranges::upper_bound(radii, distances.values[i]) - radii.begin();
      if (shell == std::ssize(radii)) continue;
      const double u = std::max(distances.values[i] / radii[shell], 1e-305);
      Window::BatchSums& sums = windows[shell].sums[batch];
      sums.weight += weight;
      sums.statistics[0] -= weight * std::log(u);
      sums.statistics[1] += weight * u;
      sums.statistics[2] += weight * u * u;
      square_weights[shell] += weight * weight;
    }
  }
  const double total = std::reduce(all_weights.begin(), all_weights.end());
  double square_weight = 0;
  for (size_t k = 0; k < windows.size(); ++k) {
    Window& window = windows[k];
    if (k > 0) AddInner(windows[k - 1], window);
    double weight = 0;
    for (const Window::BatchSums& sums : window.sums) {
      weight += sums.weight;
      for (size_t j = 0; j < window.means.size(); ++j)
        window.means[j] += sums.statistics[j];
    }
    for (double& mean : window.means) mean /= weight;
    square_weight += square_weights[k];
    window.share = weight / total;
    window.size = Square(weight) / square_weight;
    window.all_weights = all_weights;
  }
  // Uneven weights can leave a window with next to nothing.
  std::erase_if(windows, [&](const Window& window) {
    return !(window.size >= fewest / 2);
  });
  return windows;
}

}  // namespace localmass::core
