#include "core/draws/series.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "absl/strings/str_format.h"
#include "core/exec/status_macros.h"
#include "core/numerics/count_kernels.h"
#include "core/numerics/pareto.h"
#include "core/prepare/distance.h"

namespace localmass::core {
namespace {

constexpr double kCostOfValue = 0.1;

absl::StatusOr<Series> Store(const LazySeries& lazy, Work& work) {
  Series series{lazy.sample, lazy.per_row, std::vector<double>(lazy.size())};
  const auto block = static_cast<int64_t>(std::clamp(
      400 / lazy.cost_of_value, 1.0, static_cast<double>(lazy.size())));
  LOCALMASS_RETURN_IF_ERROR(work.ForEach(
      (lazy.size() + block - 1) / block,
      lazy.cost_of_value * static_cast<double>(block), [&](int64_t i) {
        lazy.read(i * block,
                  absl::MakeSpan(series.values).subspan(i * block, block));
        return absl::OkStatus();
      }));
  return series;
}

// x - center, for draws on the line.
LazySeries LazyOffsets(const DrawsNode& draws, double center) {
  const int64_t width = std::ssize(draws.columns);
  return {draws.sample.get(), width, kCostOfValue,
          [&draws, width, center](int64_t first, absl::Span<double> out) {
            const Matrix& matrix = draws.sample->values;
            int64_t start = first / width * matrix.columns;
            int64_t j = first % width;
            for (double& offset : out) {
              offset = matrix.values[start + draws.columns[j]] - center;
              if (++j < width) continue;
              j = 0;
              start += matrix.columns;
            }
          }};
}

double DistanceOfRow(const DrawsNode& draws, int64_t row, Broadcast center,
                     Norm norm) {
  const Matrix& matrix = draws.sample->values;
  const double* values = &matrix.values[row * matrix.columns];
  const int64_t width = std::ssize(draws.columns);
  double largest = 0;
  double square = 0;
  for (int64_t j = 0; j < width; ++j) {
    const double step = std::abs(values[draws.columns[j]] - center[j]);
    largest = std::max(largest, step);
    square += step * step;
  }
  if (norm == Norm::kMaximum || largest == 0) return largest;
  if (largest > 1e-140 && largest < 1e140) return std::sqrt(square);
  std::vector<double> point;
  point.reserve(width);
  for (const int64_t column : draws.columns) point.push_back(values[column]);
  return DistanceBetween(Broadcast(point), center, width).value;
}

}  // namespace

std::vector<double> LazySeries::Sketch(int64_t most) const {
  const int64_t count = std::min(most, size());
  const int64_t rows = sample->values.rows;
  std::vector<double> sketch(count);
  int64_t row = 0;
  double passed = sample->Weight(0);
  for (int64_t i = 0; i < count; ++i) {
    const double place = (static_cast<double>(i) + 0.5) *
                         static_cast<double>(rows) / static_cast<double>(count);
    if (sample->weights.empty()) {
      row = static_cast<int64_t>(place);
    } else {
      while (passed < place && row + 1 < rows) passed += sample->weights[++row];
    }
    // A large prime stride spreads the picks over pooled columns.
    read(row * per_row + i * 2147483647 % per_row, {&sketch[i], 1});
  }
  std::ranges::sort(sketch);
  return sketch;
}

LazySeries Series::View() const {
  return {sample, per_row, 0, [this](int64_t first, absl::Span<double> out) {
            std::copy_n(values.begin() + first, out.size(), out.begin());
          }};
}

absl::StatusOr<Series> Offsets(const DrawsNode& draws, double center,
                               Work& work) {
  return Store(LazyOffsets(draws, center), work);
}

LazySeries LazyDistances(const DrawsNode& draws, Broadcast center, Norm norm) {
  const int64_t width = std::ssize(draws.columns);
  if (!draws.pooled && width > 1) {
    return {draws.sample.get(), 1, kCostOfValue * static_cast<double>(width),
            [&draws, center, norm](int64_t row, absl::Span<double> out) {
              for (double& distance : out)
                distance = DistanceOfRow(draws, row++, center, norm);
            }};
  }
  LazySeries series = LazyOffsets(draws, center[0]);
  const Matrix& matrix = draws.sample->values;
  if (width == matrix.columns &&
      std::ranges::adjacent_find(draws.columns, std::greater_equal()) ==
          draws.columns.end()) {
    series.read = [&matrix, at = center[0]](int64_t first,
                                            absl::Span<double> out) {
      AbsoluteOffsets(&matrix.values[first], at, out);
    };
    series.center_of_all = center[0];
  } else {
    series.read = [offsets = series.read](int64_t first,
                                          absl::Span<double> out) {
      offsets(first, out);
      AbsoluteOffsets(out.data(), 0, out);
    };
  }
  return series;
}

absl::StatusOr<Series> Distances(const DrawsNode& draws, Broadcast center,
                                 Norm norm, Work& work) {
  return Store(LazyDistances(draws, center, norm), work);
}

void WarnOfInterleaving(const Sample& sample, Work& work) {
  if (sample.interleaved == 1) return;
  work.Warn("INTERLEAVED_CHAINS",
            absl::StrFormat("The rows behave as %d chains that take turns, and "
                            "were treated as such.",
                            sample.interleaved));
}

void WarnOfSample(const Sample& sample, Work& work) {
  WarnOfInterleaving(sample, work);
  if (!sample.multiplicities.empty()) {
    work.Warn("COPIED_ROWS",
              absl::StrFormat(
                  "Of %d rows, %d are distinct. The copies keep their weight, "
                  "but they do not count as new draws or as an atom.",
                  std::reduce(sample.multiplicities.begin(),
                              sample.multiplicities.end()),
                  sample.values.rows));
  }
  const std::optional<WeightTail>& tail = sample.weight_tail;
  if (!tail || !tail->IsHeavy()) return;
  work.Warn(
      "HEAVY_WEIGHTS",
      absl::StrFormat("The importance weights have %s: a few draws "
                      "decide the answer, and its intervals are too "
                      "narrow.",
                      DescribeHeavyTail(tail->pareto_k, tail->threshold)));
}

}  // namespace localmass::core
