#ifndef CORE_DRAWS_SAMPLE_H_
#define CORE_DRAWS_SAMPLE_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "localmass/core/measure.h"

namespace localmass::core {

// Above this Pareto k, weighted means converge too slowly to be trusted
// (Vehtari, Simpson, Gelman, Yao and Gabry, 2024).
inline constexpr double kMostParetoK = 0.7;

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
