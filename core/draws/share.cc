#include "core/draws/share.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/draws/batches.h"
#include "core/draws/intervals.h"
#include "core/exec/status_macros.h"
#include "core/numerics/count_kernels.h"
#include "core/numerics/log_math.h"

namespace localmass::core {
namespace {

constexpr int64_t kMostCells = 1 << 20;
constexpr int64_t kSketchSize = 1024;
constexpr int64_t kBlockSize = 1024;
// With more edges, a binary search for each value is quicker.
constexpr size_t kMostSievedEdges = 64;
constexpr double kPriorVisits = 4;

// The weight and the number of the draws between one edge and the next.
struct EdgeCounts {
  std::vector<double> weights;  // For each gap, one for each batch.
  std::vector<int64_t> counts;
  std::vector<int64_t> given_counts;  // With the copies, where there are any.
};

// A search without branches, which random values would mispredict.
size_t GapOf(double value, const std::vector<double>& edges) {
  size_t gap = 0;
  for (size_t length = edges.size(); length > 1; length -= length / 2) {
    gap += edges[gap + length / 2] <= value ? length / 2 : 0;
  }
  return gap + (edges[gap] <= value ? 1 : 0);
}

template <typename Visit>
void ForEachBlock(const LazySeries& series, int64_t begin, int64_t end,
                  Visit visit) {
  alignas(64) std::array<double, kBlockSize> buffer;
  for (int64_t first = begin; first < end; first += kBlockSize) {
    const absl::Span<double> block =
        absl::MakeSpan(buffer).subspan(0, end - first);
    series.read(first, block);
    visit(block);
  }
}

void CountBatch(const LazySeries& series, const Batches& batches, int64_t batch,
                const std::vector<double>& edges, EdgeCounts& histogram) {
  const int64_t begin = batches.Begin(batch) * series.per_row;
  const int64_t end = batches.End(batch) * series.per_row;
  const auto add = [&](size_t gap, int64_t count, double weight) {
    histogram.weights[gap * batches.size() + batch] += weight;
    histogram.counts[gap * batches.size() + batch] += count;
  };
  if (!series.sample->weights.empty() || edges.size() > kMostSievedEdges ||
      end - begin < 32) {
    int64_t row = batches.Begin(batch);
    int64_t column = 0;
    ForEachBlock(series, begin, end, [&](absl::Span<const double> block) {
      for (const double value : block) {
        const size_t gap = GapOf(value, edges);
        add(gap, 1, series.sample->Weight(row));
        if (!histogram.given_counts.empty()) {
          histogram.given_counts[gap * batches.size() + batch] +=
              series.sample->multiplicities[row];
        }
        if (++column < series.per_row) continue;
        column = 0;
        ++row;
      }
    });
    return;
  }
  std::array<int64_t, kMostSievedEdges + 1> below = {};
  below[edges.size()] = end - begin;
  if (series.center_of_all) {
    CountBelow(absl::MakeSpan(series.sample->values.values)
                   .subspan(begin, end - begin),
               series.center_of_all, edges, below.data());
  } else {
    ForEachBlock(series, begin, end, [&](absl::Span<const double> block) {
      CountBelow(block, std::nullopt, edges, below.data());
    });
  }
  for (size_t gap = 0; gap <= edges.size(); ++gap) {
    const int64_t count = below[gap] - (gap > 0 ? below[gap - 1] : 0);
    add(gap, count, static_cast<double>(count));
  }
}

absl::StatusOr<EdgeCounts> Count(const LazySeries& series,
                                 const Batches& batches,
                                 const std::vector<double>& edges, Work& work) {
  const size_t cells = (edges.size() + 1) * batches.size();
  EdgeCounts histogram{std::vector<double>(cells), std::vector<int64_t>(cells)};
  if (!series.sample->multiplicities.empty())
    histogram.given_counts.resize(cells);
  const double cost =
      (series.cost_of_value + 0.05 * std::log2(edges.size() + 1)) *
      static_cast<double>(series.size());
  LOCALMASS_RETURN_IF_ERROR(
      work.ForEach(batches.size(), cost / static_cast<double>(batches.size()),
                   [&](int64_t batch) {
                     CountBatch(series, batches, batch, edges, histogram);
                     return absl::OkStatus();
                   }));
  return histogram;
}

// Each share's effective size is its own alone, and 0 where it has none.
absl::StatusOr<std::vector<Share>> RawShares(const LazySeries& series,
                                             const std::vector<double>& edges,
                                             Work& work) {
  const Batches batches(
      *series.sample,
      std::clamp<int64_t>(kMostCells / std::ssize(edges), 64, 1024));
  LOCALMASS_ASSIGN_OR_RETURN(const EdgeCounts histogram,
                             Count(series, batches, edges, work));
  const int64_t width = batches.size();
  // Summed from the far end, so that a complement keeps its digits.
  std::vector<double> above = histogram.weights;
  for (int64_t i = std::ssize(above) - width - 1; i >= 0; --i)
    above[i] += above[i + width];
  const double total = std::reduce(above.begin(), above.begin() + width);

  std::vector<Share> shares;
  std::vector<double> below(width);
  std::vector<double> residuals(width);
  const std::vector<int64_t>& given = histogram.given_counts.empty()
                                          ? histogram.counts
                                          : histogram.given_counts;
  const int64_t all_given = std::reduce(given.begin(), given.end());
  int64_t count = 0;
  int64_t given_count = 0;
  for (int64_t gap = 0; gap < std::ssize(edges); ++gap) {
    LOCALMASS_RETURN_IF_ERROR(work.Spend(static_cast<double>(width)));
    const double* rest = &above[(gap + 1) * width];
    for (int64_t i = 0; i < width; ++i) {
      below[i] += histogram.weights[gap * width + i];
      count += histogram.counts[gap * width + i];
      given_count += given[gap * width + i];
    }
    Share& share = shares.emplace_back(
        Share{.inside = std::reduce(below.begin(), below.end()) / total,
              .outside = std::reduce(rest, rest + width) / total,
              .draws_inside = given_count,
              .draws = all_given});
    const double spread = share.inside * share.outside;
    if (!(spread > 1e-140)) continue;
    if (!series.sample->IsChains() && series.sample->weights.empty() &&
        series.per_row == 1) {
      share.effective_draws = static_cast<double>(series.size());
      share.freedom = kInfinity;
      continue;
    }
    for (int64_t i = 0; i < width; ++i) {
      residuals[i] =
          (below[i] * share.outside - rest[i] * share.inside) / total;
    }
    const SumVariance variance = batches.VarianceOfSum(residuals);
    // Weights can make a rare set well sampled, but no draw counts twice.
    const double most =
        std::max(static_cast<double>(count) / share.inside,
                 static_cast<double>(series.size() - count) / share.outside);
    share.effective_draws = std::min(spread / variance.value, most);
    share.freedom = variance.freedom;
  }
  return shares;
}

// The most that the sample can be worth, from its weights and its repeats.
double Ceiling(const LazySeries& series) {
  const Sample& sample = *series.sample;
  return std::min(static_cast<double>(sample.moves), sample.RowsByWeight()) *
         static_cast<double>(series.per_row);
}

// Edges that cut off about 5% at each end, moved inwards past any tie.
std::vector<double> TailEdges(const LazySeries& series) {
  const std::vector<double> sketch = series.Sketch(kSketchSize);
  const size_t tail = sketch.size() / 20;
  return {std::nextafter(sketch[tail], kInfinity),
          sketch[sketch.size() - 1 - tail]};
}

}  // namespace

Share Share::Complement() const {
  Share complement = *this;
  std::swap(complement.inside, complement.outside);
  complement.draws_inside = draws - draws_inside;
  return complement;
}

void Share::BorrowSizeFrom(const Share& tail, double prior_visits) {
  tail_effective_draws = tail.effective_draws;
  if (effective_draws == 0) {
    effective_draws = tail.effective_draws;
    freedom = tail.freedom;
  } else if (effective_draws > tail.effective_draws) {
    const double visits = effective_draws * std::min(inside, outside);
    effective_draws =
        (visits + prior_visits) /
        (visits / effective_draws + prior_visits / tail.effective_draws);
  }
}

Estimate Share::LogMass(double risk) const {
  // Korn and Graubard's (1998) allowance for the error of the effective size.
  const double size =
      effective_draws *
      Square(StudentQuantile(kInfinity, 0.05) / StudentQuantile(freedom, 0.05));
  const auto [lower, upper] =
      BinomialInterval(size * inside, size * outside, risk);
  const double value = inside < 0.5 ? std::log(inside) : std::log1p(-outside);
  return {value, std::min(std::log(lower), value),
          std::max(std::log(upper), value)};
}

BallMass Share::InBall(double radius) const {
  return {.radius = radius,
          .log_mass = LogMass(),
          .draws_inside = draws_inside,
          .effective_draws = effective_draws};
}

absl::StatusOr<std::vector<Share>> SharesBelow(const LazySeries& series,
                                               absl::Span<const double> bounds,
                                               Work& work) {
  const std::vector<double> tail_edges = TailEdges(series);
  std::vector<double> edges = tail_edges;
  edges.insert(edges.end(), bounds.begin(), bounds.end());
  std::ranges::sort(edges);
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  LOCALMASS_ASSIGN_OR_RETURN(const std::vector<Share> raw,
                             RawShares(series, edges, work));
  const auto at = [&](double edge) {
    return raw[std::ranges::lower_bound(edges, edge) - edges.begin()];
  };

  Share tail{.effective_draws = Ceiling(series), .freedom = kInfinity};
  for (const double edge : tail_edges) {
    const Share share = at(edge);
    if (share.effective_draws > 0 &&
        share.effective_draws < tail.effective_draws)
      tail = share;
  }
  std::vector<Share> shares;
  shares.reserve(bounds.size());
  for (const double bound : bounds) {
    Share& share = shares.emplace_back(at(bound));
    share.BorrowSizeFrom(tail, kPriorVisits);
  }
  return shares;
}

// The method of variance estimates recovery (Zou and Donner, 2008).
std::optional<Estimate> LogRatioOfEstimates(const Estimate& log_p,
                                            const Estimate& log_q) {
  if (log_p.value == kLogZero && log_q.value == kLogZero) return std::nullopt;
  const double ratio = log_q.value - log_p.value;
  if (ratio == -kInfinity)
    return Estimate{ratio, ratio, log_q.upper - log_p.lower};
  if (ratio == kInfinity)
    return Estimate{ratio, log_q.lower - log_p.upper, ratio};
  return Estimate{
      ratio,
      ratio - std::hypot(log_q.value - log_q.lower, log_p.upper - log_p.value),
      ratio + std::hypot(log_q.upper - log_q.value, log_p.value - log_p.lower)};
}

}  // namespace localmass::core
