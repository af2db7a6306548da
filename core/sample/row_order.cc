#include "core/sample/row_order.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>
#include <vector>

#include "core/exec/leading_columns.h"
#include "core/numerics/sobol.h"

namespace localmass::core {
namespace {

constexpr int64_t kMostInterleaved = 1024;
constexpr int64_t kMostProbedRows = 4096;
constexpr int64_t kMostProbedColumns = 16;
constexpr int64_t kWordBits = 64;
// In standard errors. Thousands of lags and columns are tried.
constexpr double kLeastPeak = 6;

// Row i becomes what row source[i] was. Follows cycles, to need no second
// matrix.
void Reorder(std::vector<int64_t> source, Sample& sample) {
  const int64_t width = sample.values.columns;
  double* values = sample.values.values.data();
  for (int64_t start = 0; start < std::ssize(source); ++start) {
    int64_t row = start;
    while (source[row] != start) {
      const int64_t next = std::exchange(source[row], row);
      std::swap_ranges(values + row * width, values + (row + 1) * width,
                       values + next * width);
      if (!sample.weights.empty())
        std::swap(sample.weights[row], sample.weights[next]);
      row = next;
    }
    source[row] = row;
  }
}

// Of a column's first `rows` rows, the autocorrelations of being above the
// median, from lag 0. Empty where most values are equal.
std::vector<double> SignCorrelations(const Sample& sample, int64_t column,
                                     int64_t words, int64_t lags) {
  const int64_t rows = words * kWordBits + lags;
  std::vector<double> values(rows);
  for (int64_t i = 0; i < rows; ++i) values[i] = sample.Row(i)[column];
  std::vector<double> middle(values.begin(), values.end());
  std::ranges::nth_element(middle, middle.begin() + rows / 2);
  std::vector<uint64_t> bits(rows / kWordBits + 2);
  double share = 0;
  for (int64_t i = 0; i < rows; ++i) {
    const bool above = values[i] > middle[rows / 2];
    bits[i / kWordBits] |= uint64_t{above} << i % kWordBits;
    share += above ? 1.0 / static_cast<double>(rows) : 0;
  }
  if (share < 0.05) return {};
  const double chance_of_change = 2 * share * (1 - share);
  std::vector<double> correlations(lags + 1);
  for (int64_t lag = 0; lag <= lags; ++lag) {
    const uint64_t* later = &bits[lag / kWordBits];
    const int64_t shift = lag % kWordBits;
    int changes = 0;
    for (int64_t w = 0; w < words; ++w) {
      changes += std::popcount(
          bits[w] ^ (later[w] >> shift | later[w + 1] << 1 << (63 - shift)));
    }
    correlations[lag] = 1 - changes / (chance_of_change *
                                       static_cast<double>(words * kWordBits));
  }
  return correlations;
}

// Whether the rows merely start over, as where one chain was saved twice.
bool RepeatsAfter(const Sample& sample, int64_t lag) {
  for (int64_t row = 0; row < 2 * lag; ++row) {
    if (sample.Row(row) != sample.Row(row + lag)) return false;
  }
  return true;
}

// The lag of the highest sharp peak in the columns' autocorrelations, or 1.
// Slow chains that lie apart make lower peaks at other lags.
int64_t FindStride(const Sample& sample) {
  const int64_t length = sample.chain_ends[0];
  const int64_t lags = std::min(length / 4, kMostInterleaved) + 1;
  const int64_t words = std::min(length - lags, kMostProbedRows) / kWordBits;
  if (words <= 0) return 1;
  // The error is that of a correlation less the mean of two others.
  const double least =
      kLeastPeak * std::sqrt(1.5 / static_cast<double>(words * kWordBits));
  const int64_t width = sample.values.columns;
  const int64_t columns = std::min(width, kMostProbedColumns);
  std::vector<double> mean(lags);
  std::vector<bool> is_peak(lags);
  for (int64_t i = 0; i < columns; ++i) {
    const std::vector<double> r =
        SignCorrelations(sample, i * width / columns, words, lags);
    for (int64_t lag = 2; lag < lags && !r.empty(); ++lag) {
      mean[lag] += r[lag] / static_cast<double>(columns);
      // An antithetic chain peaks at lag 2 too, but by less than it dips at 1.
      if (r[lag] - (r[lag - 1] + r[lag + 1]) / 2 > least &&
          r[lag] > std::max(0.95 * std::abs(r[1]), least / 2)) {
        is_peak[lag] = true;
      }
    }
  }
  int64_t highest = 1;
  for (int64_t lag = 2; lag < lags; ++lag) {
    if (is_peak[lag] && (highest == 1 || mean[lag] > mean[highest]))
      highest = lag;
  }
  if (highest == 1 || RepeatsAfter(sample, highest)) return 1;
  // The stride's multiples are peaks too, and may be higher by chance.
  constexpr double kNearlyAsHigh = 0.97;
  int64_t stride = 2;
  while (stride < highest && (highest % stride != 0 ||
                              mean[stride] < kNearlyAsHigh * mean[highest])) {
    ++stride;
  }
  return stride;
}

}  // namespace

uint64_t HashOfValues(absl::Span<const double> values) {
  uint64_t hash = 0;
  // Adding 0 makes the two zeros one.
  for (const double x : values)
    hash = MixSeed(hash, std::bit_cast<uint64_t>(x + 0.0));
  return hash;
}

void ForgetOrder(Sample& sample) {
  const int64_t rows = sample.values.rows;
  struct Key {
    uint64_t hash = 0;
    uint64_t hash_of_rest = 0;
    int64_t row = 0;
  };
  const auto sort = [&](std::vector<Key>& keys) {
    std::ranges::sort(keys, [&](const Key& a, const Key& b) {
      if (a.hash != b.hash) return a.hash < b.hash;
      return std::pair(a.hash_of_rest, sample.Weight(a.row)) <
             std::pair(b.hash_of_rest, sample.Weight(b.row));
    });
  };
  // The parts of a large run share these columns, and so get the same order.
  const size_t leading = std::min(sample.values.columns, kLeadingColumns);
  std::vector<Key> keys(rows);
  for (int64_t row = 0; row < rows; ++row) {
    keys[row] = {HashOfValues(sample.Row(row).first(leading)),
                 HashOfValues(sample.Row(row).subspan(leading)), row};
  }
  sort(keys);
  // Equal rows are now neighbours, and must be scattered again.
  for (int64_t i = 0; i < rows; ++i) keys[i].hash = MixSeed(keys[i].hash, i);
  sort(keys);
  std::vector<int64_t> source(rows);
  std::ranges::transform(keys, source.begin(), &Key::row);
  Reorder(std::move(source), sample);
  sample.chain_ends = {rows};
}

void SeparateInterleavedChains(Sample& sample) {
  const int64_t stride = FindStride(sample);
  if (stride == 1) return;
  std::vector<int64_t> source;
  std::vector<int64_t> ends;
  int64_t begin = 0;
  for (const int64_t end : sample.chain_ends) {
    for (int64_t first = begin; first < std::min(begin + stride, end);
         ++first) {
      for (int64_t row = first; row < end; row += stride) source.push_back(row);
      ends.push_back(std::ssize(source));
    }
    begin = end;
  }
  Reorder(std::move(source), sample);
  sample.chain_ends = std::move(ends);
  sample.interleaved = stride;
}

}  // namespace localmass::core
