// Gaussians of low rank, for tests and benchmarks.
#ifndef CORE_TESTING_LOW_RANK_H_
#define CORE_TESTING_LOW_RANK_H_

#include <cmath>
#include <cstdint>
#include <random>

#include "localmass/core/low_rank.h"

namespace localmass::core {

inline Values NormalValues(int64_t count, double scale, uint64_t seed) {
  std::mt19937_64 random(seed);
  std::normal_distribution<double> normal(0, scale);
  Values values(count);
  for (double& value : values) value = normal(random);
  return values;
}

// Like SWAG's: the diagonal's entries all differ, over about four decades, and
// each row of the factor adds about as much variance as its entry.
inline LowRank RandomLowRank(int64_t dimension, int64_t columns,
                             uint64_t seed) {
  LowRank matrix{
      NormalValues(dimension, 1.5, seed),
      {dimension, columns,
       NormalValues(dimension * columns, 1 / std::sqrt(columns), ~seed)}};
  for (double& entry : matrix.diagonal) entry = std::exp(entry);
  for (int64_t i = 0; i < dimension * columns; ++i)
    matrix.factor.values[i] *= std::sqrt(matrix.diagonal[i / columns]);
  return matrix;
}

// A symmetric middle with eigenvalues of both signs, too small to make a
// RandomLowRank indefinite.
inline Matrix IndefiniteMiddle(int64_t dimension, int64_t columns) {
  const double unit =
      static_cast<double>(columns) / static_cast<double>(dimension);
  Matrix middle{columns, columns, Values(columns * columns, 0.02 * unit)};
  for (int64_t j = 0; j < columns; ++j)
    middle.values[j * (columns + 1)] = (j % 2 == 0 ? 3 : -0.5) * unit;
  return middle;
}

inline Matrix DenseMatrixOf(const LowRank& matrix) {
  const auto& [side, columns, factor] = matrix.factor;
  Values left = factor;
  for (int64_t i = 0; matrix.middle && i < side * columns; ++i) {
    left[i] = 0;
    for (int64_t k = 0; k < columns; ++k) {
      left[i] += factor[i / columns * columns + k] *
                 matrix.middle->values[k * columns + i % columns];
    }
  }
  Matrix dense{side, side, Values(side * side)};
  for (int64_t i = 0; i < side; ++i) {
    for (int64_t j = 0; j <= i; ++j) {
      double sum = i == j ? matrix.diagonal[i] : 0;
      for (int64_t k = 0; k < columns; ++k)
        sum += left[i * columns + k] * factor[j * columns + k];
      dense.values[i * side + j] = dense.values[j * side + i] = sum;
    }
  }
  return dense;
}

}  // namespace localmass::core

#endif  // CORE_TESTING_LOW_RANK_H_
