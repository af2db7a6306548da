#include "core/null_draws/one_mode.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

#include "core/draws/share.h"
#include "core/exec/status_macros.h"
#include "core/numerics/log_math.h"

namespace localmass::core {
namespace {

// One stretch from the null to a draw: the rank of that draw, and the stretch's
// part of the risk. For a far null the nearest draw gives the best bound.
struct BoundStretch {
  double rank = 0;
  double part_of_risk = 0;
};
constexpr std::array<BoundStretch, 5> kBoundStretches = {
    {{0, 0.6}, {3, 0.15}, {10, 0.1}, {30, 0.1}, {100, 0.05}}};

// Whether the draws past `end` are denser somewhere than those from `start` to
// it. With one mode, the density in that stretch is then least at its start.
bool RisesPast(const SortedDraws& sorted, double start, double end) {
  const double up_to = sorted.ShareUpTo(end);
  const double within = up_to - sorted.ShareBelow(start);
  return std::ranges::any_of(
      std::array{0.1, 0.25, 0.5, 0.75}, [&](double part) {
        const double far = sorted.Quantile(std::lerp(up_to, 1.0, part));
        const double past = sorted.ShareUpTo(far) - sorted.ShareBelow(end);
        return past / within > (far - end) / (end - start);
      });
}

struct SideBound {
  std::optional<double> log_density;
  double share = 0;  // Of the draws that lie on this side.
  double effective_draws = 0;
};

// The bound from the draws on one side. `sorted` holds sign * offsets, and each
// stretch starts at the null's far end.
absl::StatusOr<SideBound> BoundFromSide(const Series& offsets,
                                        const SortedDraws& sorted, double sign,
                                        double radius, double risk,
                                        Work& work) {
  if (sorted.greatest() <= radius) return SideBound{};
  const double start = -radius;
  const double behind = sorted.ShareBelow(start);
  std::vector<double> ends;
  ends.reserve(kBoundStretches.size());
  for (const BoundStretch& stretch : kBoundStretches) {
    const double share =
        (stretch.rank + 0.5) / static_cast<double>(sorted.size());
    ends.push_back(stretch.rank == 0 ? sorted.FirstFrom(start)
                                     : sorted.Quantile(behind + share));
  }
  Series ahead = offsets;
  for (double& x : ahead.values)
    x = sign * x < start ? std::numeric_limits<double>::max() : sign * x;
  LOCALMASS_ASSIGN_OR_RETURN(const std::vector<Share> shares,
                             SharesBelow(ahead.View(), ends, work));
  SideBound side{
      .share = 1 - behind,
      .effective_draws = (1 - behind) * shares[0].tail_effective_draws};
  for (size_t k = 0; k < ends.size(); ++k) {
    if (ends[k] <= radius || !RisesPast(sorted, start, ends[k])) continue;
    // LogMass puts half of its risk above the interval.
    const double bound =
        shares[k].LogMass(2 * risk * kBoundStretches[k].part_of_risk).upper -
        std::log(ends[k] - start);
    side.log_density = std::min(bound, side.log_density.value_or(kInfinity));
  }
  return side;
}

}  // namespace

absl::StatusOr<std::optional<double>> LogDensityBound(const Series& offsets,
                                                      const SortedDraws& sorted,
                                                      double radius,
                                                      double risk, Work& work) {
  LOCALMASS_ASSIGN_OR_RETURN(
      SideBound major, BoundFromSide(offsets, sorted, 1, radius, risk, work));
  LOCALMASS_ASSIGN_OR_RETURN(
      SideBound minor,
      BoundFromSide(offsets, sorted.Mirrored(), -1, radius, risk, work));
  if (major.share < minor.share) std::swap(major, minor);
  // In a valley the density may rise towards either side.
  constexpr double kFewestInMode = 5;
  if (major.log_density && minor.log_density &&
      minor.effective_draws >= kFewestInMode) {
    return std::max(major.log_density, minor.log_density);
  }
  return major.log_density;
}

bool ShowsSeveralModes(const SortedDraws& sorted, double effective_draws) {
  // The edges are even in the bulk, and closer in the tails for small modes.
  constexpr int kEvenCells = 24;
  std::vector<double> edges = {sorted.least(), sorted.greatest()};
  for (int i = 1; i < kEvenCells; ++i)
    edges.push_back(sorted.Quantile(static_cast<double>(i) / kEvenCells));
  for (int step = 1;; ++step) {
    const double share = std::pow(1.5, -step) / kEvenCells;
    if (share * effective_draws < 2) break;
    edges.insert(edges.end(),
                 {sorted.Quantile(share), sorted.Quantile(1 - share)});
  }
  std::ranges::sort(edges);
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());

  // The root of a count has a standard error of one half. This is 3 of those.
  constexpr double kMargin = 1.5;
  const size_t count = edges.size();
  const auto density = [&](size_t from, size_t to, double margin) {
    const double root = std::sqrt(
        effective_draws * sorted.ShareBetween(edges[from], edges[to]) + 1);
    return Square(std::max(root + margin, 0.0)) / (edges[to] - edges[from]);
  };
  // The greatest density that is certain before each edge, and after it.
  std::vector<double> before(count);
  std::vector<double> after(count);
  for (size_t to = 1; to < count; ++to) {
    for (size_t from = 0; from < to; ++from) {
      const double least = density(from, to, -kMargin);
      before[to] = std::max({before[to], before[to - 1], least});
      after[from] = std::max(after[from], least);
    }
  }
  for (size_t to = count - 1; to > 1; --to) {
    after[to - 1] = std::max(after[to - 1], after[to]);
    for (size_t from = 1; from < to; ++from) {
      if (density(from, to, kMargin) < std::min(before[from], after[to]))
        return true;
    }
  }
  return false;
}

bool ChainsDisagree(const Series& offsets, const SortedDraws& sorted) {
  constexpr int64_t kShortestHalf = 20;
  constexpr int64_t kMostRanksOfHalf = 256;
  constexpr double kLargestRHat = 1.25;
  if (!offsets.sample->IsChains() || !offsets.sample->weights.empty())
    return false;
  std::vector<double> means;
  double within = 0;
  int64_t begin = 0;
  for (const int64_t last : offsets.sample->chain_ends) {
    for (const int64_t end : {std::midpoint(begin, last), last}) {
      const int64_t first = begin * offsets.per_row;
      const int64_t length = end * offsets.per_row - first;
      begin = end;
      if (length < kShortestHalf * offsets.per_row) continue;
      const int64_t picks = std::min(length, kMostRanksOfHalf);
      double mean = 0;
      double mean_square = 0;
      for (int64_t i = 0; i < picks; ++i) {
        const double rank =
            sorted.ShareBelow(offsets.values[first + i * length / picks]);
        mean += rank / static_cast<double>(picks);
        mean_square += rank * rank / static_cast<double>(picks);
      }
      means.push_back(mean);
      within += std::max(mean_square - mean * mean, 0.0);
    }
  }
  if (means.size() < 2) return false;
  const auto halves = static_cast<double>(means.size());
  const double grand_mean = std::reduce(means.begin(), means.end()) / halves;
  double between = 0;
  for (const double mean : means)
    between += Square(mean - grand_mean) / (halves - 1);
  return between > (Square(kLargestRHat) - 1) * within / halves + kEpsilon;
}

}  // namespace localmass::core
