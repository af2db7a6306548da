#include "core/draws/batches.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/numerics/log_math.h"

namespace localmass::core {
namespace {

// More chains than this are joined end to end, which only shortens their
// memory.
constexpr int64_t kMostChains = 16;

}  // namespace

Batches::Batches(const Sample& sample, int64_t most) {
  const int64_t rows = sample.values.rows;
  const int64_t chains = std::ssize(sample.chain_ends);
  const int64_t groups = std::min(chains, kMostChains);
  int64_t begin = 0;
  for (int64_t group = 1; group <= groups; ++group) {
    const int64_t last = sample.chain_ends[group * chains / groups - 1];
    for (const int64_t end : {std::midpoint(begin, last), last}) {
      const int64_t length = end - begin;
      if (length == 0) continue;
      const int64_t count =
          std::clamp<int64_t>(most * length / rows, 1, length);
      for (int64_t i = 1; i <= count; ++i)
        ends_.push_back(begin + i * length / count);
      stretch_ends_.push_back(size());
      begin = end;
    }
  }
}

// Geyer's (1992) initial monotone sequence, on the autocovariances of split
// chains (Vehtari, Gelman, Simpson, Carpenter and Buerkner, 2021).
SumVariance Batches::VarianceOfSum(absl::Span<const double> residuals) const {
  const auto count = static_cast<double>(size());
  const auto stretches = static_cast<double>(stretch_ends_.size());
  std::vector<double> centered(residuals.begin(), residuals.end());
  double between = 0;
  int64_t longest = 0;
  int64_t begin = 0;
  for (const int64_t end : stretch_ends_) {
    const auto length = static_cast<double>(end - begin);
    const double mean =
        std::reduce(centered.begin() + begin, centered.begin() + end) / length;
    for (int64_t i = begin; i < end; ++i) centered[i] -= mean;
    between += length * Square(mean) / count;
    longest = std::max(longest, end - begin);
    begin = end;
  }
  between *= stretches / std::max(stretches - 1, 1.0);

  const auto within = [&](int64_t lag) {
    double sum = 0;
    const double* first = centered.data();
    for (const int64_t end : stretch_ends_) {
      const double* last = centered.data() + end;
      if (last - first > lag)
        sum += std::transform_reduce(first + lag, last, first, 0.0);
      first = last;
    }
    return sum / count;
  };
  const double spread = within(0);
  // What is left of the stretches' differences once chance is allowed for.
  const double lasting =
      between - spread * stretches / std::max(count - stretches, 1.0);
  const double variance = spread + between;

  double pair = variance + within(1) + lasting;
  double sum = 2 * pair - variance;
  int64_t lag = 2;
  for (; lag + 1 < longest; lag += 2) {
    pair = std::min(pair, within(lag) + within(lag + 1) + 2 * lasting);
    if (pair <= 0) break;
    sum += 2 * pair;
  }
  return {.value = count * std::max(sum, 0.0),
          .freedom = std::max(count / static_cast<double>(lag + 1), 2.0)};
}

}  // namespace localmass::core
