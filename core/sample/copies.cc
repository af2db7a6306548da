#include "core/sample/copies.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/numerics/hashed_random.h"
#include "core/sample/rounding.h"
#include "core/sample/row_order.h"

namespace localmass::core {
namespace {

using Span = absl::Span<const double>;

// A sample is searched in full only if this many times the root of its size in
// random rows show a repeat. Copies of 1% of the rows give two on average.
constexpr double kScreenedRows = 20;
constexpr int64_t kMostScreenedColumns = 32;
// Equal rows are copies where fewer than this many would match by chance.
constexpr double kMostChanceMatches = 0.05;
// Shorter chains of discrete values may be equal by chance.
constexpr int64_t kShortestCopiedChain = 20;

// For each row, the first that equals it.
std::vector<int64_t> FirstEqualRows(const Sample& sample) {
  // Row numbers take a third of the memory that spans would.
  const auto hash = [&](int64_t row) { return HashOfValues(sample.Row(row)); };
  const auto equal = [&](int64_t a, int64_t b) {
    return sample.Row(a) == sample.Row(b);
  };
  absl::flat_hash_set<int64_t, decltype(hash), decltype(equal)> first(
      sample.values.rows, hash, equal);
  std::vector<int64_t> found(sample.values.rows);
  for (int64_t row = 0; row < sample.values.rows; ++row)
    found[row] = *first.insert(row).first;
  return found;
}

bool IsChainStandingStill(const Sample& sample, int64_t row) {
  return sample.IsChains() && row > 0 && sample.Row(row) == sample.Row(row - 1);
}

// A quick look at some columns of some rows, which clears most samples.
bool MayHaveCopies(const Sample& sample) {
  const int64_t rows = sample.values.rows;
  const int64_t count = std::min(
      rows, std::max<int64_t>(1 << 12,
                              std::llround(kScreenedRows * std::sqrt(rows))));
  absl::flat_hash_map<Span, int64_t> seen;
  seen.reserve(count);
  HashedRandom random(0);
  for (int64_t i = 0; i < count; ++i) {
    const int64_t first = i * rows / count;
    const int64_t choices = (i + 1) * rows / count - first;
    const int64_t row = first + static_cast<int64_t>(random.Bits() % choices);
    const Span key = sample.Row(row).subspan(0, kMostScreenedColumns);
    if (!seen.try_emplace(key, row).second &&
        !IsChainStandingStill(sample, row)) {
      return true;
    }
  }
  return false;
}

// Points each row of a chain that repeats an earlier one at that chain's row.
// Returns how many chains do.
int64_t MergeIdenticalChains(const Sample& sample,
                             std::vector<int64_t>& originals) {
  const int64_t width = sample.values.columns;
  absl::flat_hash_map<Span, int64_t> first;
  int64_t copied = 0;
  int64_t begin = 0;
  for (const int64_t end : sample.chain_ends) {
    const Span chain(&sample.values.values[begin * width],
                     (end - begin) * width);
    const bool is_constant =
        std::equal(chain.begin() + width, chain.end(), chain.begin());
    if (end - begin >= kShortestCopiedChain && !is_constant) {
      const auto [original, is_new] = first.try_emplace(chain, begin);
      std::iota(originals.begin() + begin, originals.begin() + end,
                original->second);
      copied += is_new ? 0 : 1;
    }
    begin = end;
  }
  return copied;
}

// Tells the rows that chance would not repeat from those that it might.
class TieJudge {
 public:
  TieJudge(const Sample& sample, int64_t distinct_rows)
      : sample_(sample), distinct_rows_(static_cast<double>(distinct_rows)) {}

  // With `needs_two`, a single value does not suffice, as it may be a spike's.
  bool IsCopied(int64_t row, bool needs_two) {
    double matches = distinct_rows_;
    int telling_values = 0;
    for (int64_t j = 0; j < sample_.values.columns; ++j) {
      if (j == std::ssize(roundings_)) roundings_.emplace_back(sample_, j);
      const double chance = roundings_[j].ChanceOfTie(sample_.Row(row)[j]);
      matches *= chance;
      telling_values += chance < 1 ? 1 : 0;
      if (matches < kMostChanceMatches && telling_values > (needs_two ? 1 : 0))
        return true;
    }
    return false;
  }

 private:
  const Sample& sample_;
  double distinct_rows_;
  std::vector<Rounding> roundings_;
};

// Resampling repeats many of its points. A few repeated values among many
// single ones are spikes, and independent draws of only a few values are
// discrete.
bool MayBeAtoms(const Sample& sample, int64_t distinct, int64_t repeated) {
  if (sample.origin.kind == DrawsKind::kResampled) return false;
  if (!sample.IsChains() && 10 * distinct <= sample.values.rows) return true;
  return repeated <= std::max<int64_t>(4, distinct / 30) &&
         5 * repeated <= distinct;
}

// Points each copied row, among the originals so far, at the first like it.
void MergeCopiedRows(const Sample& sample, std::vector<int64_t>& originals) {
  const int64_t rows = sample.values.rows;
  const std::vector<int64_t> first = FirstEqualRows(sample);
  std::vector<bool> returns(rows);  // Whether the sample comes back to the row.
  int64_t distinct = 0;
  for (int64_t row = 0; row < rows; ++row) {
    distinct += first[row] == row ? 1 : 0;
    if (first[row] != row && originals[row] == row &&
        !IsChainStandingStill(sample, row)) {
      returns[first[row]] = true;
    }
  }
  const bool may_be_atoms =
      MayBeAtoms(sample, distinct, std::ranges::count(returns, true));
  TieJudge judge(sample, distinct);
  std::vector<bool> copied(rows);
  for (int64_t row = 0; row < rows; ++row) {
    copied[row] = returns[row] && judge.IsCopied(row, may_be_atoms);
    if (copied[first[row]]) originals[row] = first[row];
  }
}

std::optional<Sample> Merged(const Sample& sample,
                             const std::vector<int64_t>& originals) {
  const int64_t rows = sample.values.rows;
  int64_t kept = 0;
  for (int64_t row = 0; row < rows; ++row)
    kept += originals[row] == row ? 1 : 0;
  if (kept == rows) return std::nullopt;
  Sample merged{.values = {.columns = sample.values.columns},
                .weights = std::vector<double>(kept),
                .origin = sample.origin,
                .weight_tail = sample.weight_tail,
                .moves = std::min(kept, sample.moves),
                .interleaved = sample.interleaved,
                .multiplicities = std::vector<int64_t>(kept)};
  merged.values.values.reserve(kept * sample.values.columns);
  const double scale = static_cast<double>(kept) / static_cast<double>(rows);
  std::vector<int64_t> places(rows);
  int64_t row = 0;
  for (const int64_t end : sample.chain_ends) {
    const int64_t before = merged.values.rows;
    for (; row < end; ++row) {
      if (originals[row] == row) {
        places[row] = merged.values.rows++;
        std::ranges::copy(sample.Row(row),
                          std::back_inserter(merged.values.values));
      }
      const int64_t place = places[row] = places[originals[row]];
      merged.weights[place] += scale * sample.Weight(row);
      ++merged.multiplicities[place];
    }
    if (merged.values.rows > before)
      merged.chain_ends.push_back(merged.values.rows);
  }
  return merged;
}

}  // namespace

void FindCopies(Sample& sample) {
  if (!MayHaveCopies(sample)) return;
  std::vector<int64_t> originals(sample.values.rows);
  std::iota(originals.begin(), originals.end(), 0);
  const auto chains = static_cast<double>(sample.chain_ends.size());
  sample.chain_copies =
      chains /
      (chains - static_cast<double>(MergeIdenticalChains(sample, originals)));
  MergeCopiedRows(sample, originals);
  if (std::optional<Sample> merged = Merged(sample, originals))
    sample.distinct = std::make_shared<Sample>(*std::move(merged));
}

}  // namespace localmass::core
