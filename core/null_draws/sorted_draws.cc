#include "core/null_draws/sorted_draws.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/exec/status_macros.h"

namespace localmass::core {

absl::StatusOr<SortedDraws> SortedDraws::Of(const Series& series, Work& work) {
  const auto count = static_cast<double>(series.size());
  LOCALMASS_RETURN_IF_ERROR(work.Spend(0.1 * count * std::log2(count + 1)));
  std::vector<Weighted> weighted;
  weighted.reserve(series.size());
  for (int64_t i = 0; i < series.size(); ++i) {
    if (series.Weight(i) > 0)
      weighted.emplace_back(series.values[i], series.Weight(i));
  }
  std::ranges::sort(weighted, {}, &Weighted::first);
  return SortedDraws(weighted);
}

SortedDraws::SortedDraws(const std::vector<Weighted>& rising) {
  values_.reserve(rising.size());
  shares_.reserve(rising.size() + 1);
  double total = 0;
  shares_.push_back(total);
  for (const auto& [value, weight] : rising) {
    total += weight;
    values_.push_back(value);
    shares_.push_back(total);
  }
  for (double& share : shares_) share /= total;
}

std::vector<SortedDraws::Weighted> SortedDraws::NegatedBelow(
    int64_t end) const {
  std::vector<Weighted> rising;
  rising.reserve(size());
  for (int64_t i = end - 1; i >= 0; --i)
    rising.emplace_back(-values_[i], shares_[i + 1] - shares_[i]);
  return rising;
}

SortedDraws SortedDraws::Mirrored() const {
  return SortedDraws(NegatedBelow(size()));
}

SortedDraws SortedDraws::Folded() const {
  const int64_t negative =
      std::ranges::lower_bound(values_, 0.0) - values_.begin();
  std::vector<Weighted> folded = NegatedBelow(negative);
  for (int64_t i = negative; i < size(); ++i)
    folded.emplace_back(values_[i], shares_[i + 1] - shares_[i]);
  std::inplace_merge(folded.begin(), folded.begin() + negative, folded.end());
  return SortedDraws(folded);
}

double SortedDraws::ShareBelow(double x) const {
  return shares_[std::ranges::lower_bound(values_, x) - values_.begin()];
}

double SortedDraws::ShareUpTo(double x) const {
  return shares_[std::ranges::upper_bound(values_, x) - values_.begin()];
}

double SortedDraws::ShareBetween(double lower, double upper) const {
  return std::max(ShareBelow(upper) - ShareUpTo(lower), 0.0);
}

double SortedDraws::FirstFrom(double x) const {
  const auto found = std::ranges::lower_bound(values_, x);
  return found == values_.end() ? greatest() : *found;
}

double SortedDraws::Quantile(double share) const {
  const int64_t after =
      std::ranges::upper_bound(shares_, share) - shares_.begin();
  return values_[std::clamp<int64_t>(after - 1, 0, size() - 1)];
}

}  // namespace localmass::core
