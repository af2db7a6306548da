#ifndef CORE_DRAWS_SAMPLE_H_
#define CORE_DRAWS_SAMPLE_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "core/numerics/pareto.h"
#include "localmass/core/measure.h"

namespace localmass::core {

// Checked draws.
struct Sample {
  double Weight(int64_t row) const {
    return weights.empty() ? 1 : weights[row];
  }

  Matrix values;
  std::vector<double> weights;  // With mean 1; empty where all are equal.
  std::vector<int64_t> chain_ends;
  std::optional<double> pareto_k;
  // How many rows differ from the one before, counting each chain's first.
  int64_t moves = 0;
};

}  // namespace localmass::core

#endif  // CORE_DRAWS_SAMPLE_H_
