#ifndef CORE_DRAWS_SERIES_H_
#define CORE_DRAWS_SERIES_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/exec/work.h"
#include "core/measure/node.h"
#include "core/sample/sample.h"
#include "localmass/core/ball_mass.h"

namespace localmass::core {

// One number for each draw, in the sample's order, worked out as it is read. A
// row of pooled draws holds several draws.
struct LazySeries {
  int64_t size() const { return sample->values.rows * per_row; }
  // Up to `most` values, rising, that stand for the whole with equal weights.
  std::vector<double> Sketch(int64_t most) const;

  const Sample* sample = nullptr;
  int64_t per_row = 1;
  double cost_of_value = 0;
  std::function<void(int64_t first, absl::Span<double> out)> read;
  // Set where the series is the distances of all the sample's values from this,
  // so that they can be counted where they lie.
  std::optional<double> center_of_all;
};

// The same, stored.
struct Series {
  int64_t size() const { return std::ssize(values); }
  double Weight(int64_t i) const {
    return sample->weights.empty() ? 1 : sample->weights[i / per_row];
  }
  LazySeries View() const;

  const Sample* sample = nullptr;
  int64_t per_row = 1;
  std::vector<double> values;
};

// x - center, for draws on the line.
absl::StatusOr<Series> Offsets(const DrawsNode& draws, double center,
                               Work& work);

// The draws and the center must outlive the result.
LazySeries LazyDistances(const DrawsNode& draws, Broadcast center, Norm norm);

absl::StatusOr<Series> Distances(const DrawsNode& draws, Broadcast center,
                                 Norm norm, Work& work);

// Says what makes any answer from these draws doubtful.
void WarnOfSample(const Sample& sample, Work& work);
// The part of that which holds for an audit too.
void WarnOfInterleaving(const Sample& sample, Work& work);

}  // namespace localmass::core

#endif  // CORE_DRAWS_SERIES_H_
