#include "core/draws/ties.h"

#include <algorithm>
#include <cmath>

namespace localmass::core {
namespace {

constexpr int64_t kFewestNeighbours = 100;
constexpr int64_t kFewestMoves = 20;
// An atom has this many times the draws of the values next to it.
constexpr double kLeastExcess = 8;

// A chain that has a density never comes back to a value that it has left.
int64_t CountReturns(const Series& offsets) {
  int64_t returns = 0;
  int64_t begin = 0;
  for (const int64_t end : offsets.sample->chain_ends) {
    // Chains of one draw are independent draws, with no common start.
    const int64_t first = end - begin == 1 ? begin : begin + 1;
    for (int64_t i = first * offsets.per_row; i < end * offsets.per_row; ++i) {
      if (offsets.values[i] != 0 || offsets.Weight(i) == 0) continue;
      if (first == begin || offsets.values[i - offsets.per_row] != 0) ++returns;
    }
    begin = end;
  }
  return returns;
}

// Whether some pooled column, or the only one, never leaves the point.
bool HasFixedColumn(const Series& offsets) {
  for (int64_t column = 0; column < offsets.per_row; ++column) {
    int64_t i = column;
    while (i < offsets.size() && offsets.values[i] == 0) i += offsets.per_row;
    if (i >= offsets.size()) return true;
  }
  return false;
}

// Whether the hits are far more than rounding would put on the point. `density`
// is that of the other draws around it, in draws per unit of length.
bool ExceedsRounding(const Series& offsets, int64_t hit_count, int64_t returns,
                     double step, double density) {
  // Small, since an audit asks this of every coordinate.
  constexpr double kRisk = 1e-4;
  const auto within = [&](double reach) {
    return std::ranges::count_if(offsets.values,
                                 [&](double x) { return std::abs(x) < reach; });
  };
  // A narrow density can put nearly all its draws on one value.
  if (within(3.5 * step) == offsets.size()) return false;
  const auto hits = static_cast<double>(hit_count);
  double expected = std::max(
      step * density, (static_cast<double>(within(1.5 * step)) - hits) / 2);
  // Next to a pole, the mass within r is like a power of r. Two shells of equal
  // ratio give that power, and with it the mass of the first half step.
  constexpr double kFewestInShell = 20;
  const auto inner = static_cast<double>(within(2.5 * step)) - hits;
  const auto outer = static_cast<double>(within(12.5 * step)) - hits - inner;
  if (inner >= kFewestInShell && outer > inner / 2)
    expected = std::max(expected, inner / std::max(outer / inner - 1, 0.1));
  // Chernoff's bound for a Poisson count. Any draw could have been picked as
  // the point, so only the later visits are evidence.
  const auto later = static_cast<double>(returns - 1);
  const double surprise = later * std::log(later / expected) - later + expected;
  return hits > kLeastExcess * expected && later > expected &&
         surprise > std::log(static_cast<double>(offsets.size()) / kRisk);
}

}  // namespace

Ties FindTies(const Series& offsets, double step) {
  std::vector<double> near = offsets.values;
  Ties ties{.hits = static_cast<int64_t>(std::erase(near, 0.0))};
  const int64_t count =
      std::min(std::ssize(near), std::max(kFewestNeighbours, 2 * ties.hits));
  double density = 0;
  if (count > 0) {
    std::ranges::nth_element(near, near.begin() + count - 1, {},
                             [](double x) { return std::abs(x); });
    near.resize(count);
    density = static_cast<double>(count) / (2 * std::abs(near.back()));
    // So many are enough to show ties, and bound the time to sort them.
    near.resize(std::min<int64_t>(count, 1 << 16));
    std::ranges::sort(near);
    near.erase(std::unique(near.begin(), near.end()), near.end());
    ties.multiplicity = static_cast<double>(std::min<int64_t>(count, 1 << 16)) /
                        static_cast<double>(near.size());
  }
  if (ties.hits == 0) return ties;
  if (HasFixedColumn(offsets)) {
    // Constant while the rest of the row moves, so the sampler is not stuck.
    // A value that uses all its digits may hide a spread within one step.
    ties.atom = offsets.sample->moves >= kFewestMoves &&
                (step == 0 || ties.hits < offsets.size());
    return ties;
  }
  const int64_t returns = CountReturns(offsets);
  if (returns < 2) return ties;
  if (step > 0) {
    ties.atom = ExceedsRounding(offsets, ties.hits, returns, step, density);
    return ties;
  }
  // A fine lattice ties the neighbours too. So does a discrete law, but on few
  // values or on whole numbers.
  const auto hits = static_cast<double>(ties.hits);
  const double share = hits / static_cast<double>(offsets.size());
  const bool whole =
      std::ranges::all_of(near, [](double x) { return x == std::round(x); });
  ties.atom = ties.multiplicity == 1 ||
              hits > kLeastExcess * ties.multiplicity ||
              share > (whole ? 0.002 : 0.05);
  return ties;
}

}  // namespace localmass::core
