#ifndef CORE_MODEL_ROW_SUMS_H_
#define CORE_MODEL_ROW_SUMS_H_

#include <optional>

#include "absl/status/statusor.h"
#include "core/inference/jackknife.h"
#include "core/inference/weighted_sample.h"
#include "core/model/observations.h"

namespace localmass::core {

// Sums over the rows, of posterior means of each row's likelihood p.
struct RowSums {
  RowSums& operator+=(const RowSums& other);

  Jackknife predictive;  // -log E p
  Jackknife left_out;    // log E [1 / p]
  Jackknife variance;    // Var log p
  // Rows whose E [1 / p] rests on a few points, and the first of them.
  int64_t influential = 0;
  int64_t first_influential = 0;
};

// For held-out rows only `predictive` is found.
absl::StatusOr<RowSums> SumOverRows(const WeightedSample& sample,
                                    const Observations& rows, bool held_out,
                                    Work& work);

}  // namespace localmass::core

#endif  // CORE_MODEL_ROW_SUMS_H_
