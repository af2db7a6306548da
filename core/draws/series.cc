#include "core/draws/series.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_format.h"
#include "core/exec/status_macros.h"
#include "core/prepare/distance.h"

namespace localmass::core {
namespace {

constexpr double kCostOfValue = 0.1;

// Calls fill(row's values, where its results go) for each row.
template <typename Fill>
absl::StatusOr<Series> MapRows(const DrawsNode& draws, Work& work, Fill fill) {
  const Matrix& matrix = draws.sample->values;
  const int64_t width = std::ssize(draws.columns);
  Series series{draws.sample.get(), draws.pooled ? width : 1};
  series.values.resize(matrix.rows * series.per_row);
  const int64_t block = std::clamp<int64_t>(4096 / width, 1, matrix.rows);
  LOCALMASS_RETURN_IF_ERROR(work.ForEach(
      (matrix.rows + block - 1) / block,
      kCostOfValue * static_cast<double>(block * width), [&](int64_t i) {
        const int64_t end = std::min(matrix.rows, (i + 1) * block);
        for (int64_t row = i * block; row < end; ++row) {
          fill(&matrix.values[row * matrix.columns],
               &series.values[row * series.per_row]);
        }
        return absl::OkStatus();
      }));
  return series;
}

}  // namespace

std::vector<double> Series::Sketch(int64_t most) const {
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
    sketch[i] = values[row * per_row + i * 2147483647 % per_row];
  }
  std::ranges::sort(sketch);
  return sketch;
}

absl::StatusOr<Series> Offsets(const DrawsNode& draws, double center,
                               Work& work) {
  return MapRows(draws, work, [&](const double* row, double* out) {
    for (const int64_t column : draws.columns) *out++ = row[column] - center;
  });
}

absl::StatusOr<Series> Distances(const DrawsNode& draws, Broadcast center,
                                 Norm norm, Work& work) {
  const int64_t width = std::ssize(draws.columns);
  if (draws.pooled || width == 1) {
    return MapRows(draws, work,
                   [&, at = center[0]](const double* row, double* out) {
                     for (const int64_t column : draws.columns)
                       *out++ = std::abs(row[column] - at);
                   });
  }
  return MapRows(draws, work, [&](const double* row, double* out) {
    double largest = 0;
    double square = 0;
    for (int64_t j = 0; j < width; ++j) {
      const double step = std::abs(row[draws.columns[j]] - center[j]);
      largest = std::max(largest, step);
      square += step * step;
    }
    *out = norm == Norm::kMaximum || largest == 0 ? largest : std::sqrt(square);
    if (norm == Norm::kMaximum || largest == 0 ||
        (largest > 1e-140 && largest < 1e140)) {
      return;
    }
    std::vector<double> point;
    point.reserve(width);
    for (const int64_t column : draws.columns) point.push_back(row[column]);
    *out = DistanceBetween(Broadcast(point), center, width).value;
  });
}

void WarnOfWeights(const Sample& sample, Work& work) {
  if (sample.pareto_k <= kMostParetoK) return;
  work.Warn("HEAVY_WEIGHTS",
            absl::StrFormat(
                "The importance weights have Pareto k = %.2f. Above 0.7, a few "
                "draws decide the answer and its intervals are too narrow.",
                *sample.pareto_k));
}

}  // namespace localmass::core
