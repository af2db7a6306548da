#ifndef CORE_TESTING_CHAINS_H_
#define CORE_TESTING_CHAINS_H_

#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <random>
#include <vector>

#include "absl/strings/str_format.h"
#include "localmass/core/measure.h"

namespace localmass::core {

// A law on the line, as a function of independent standard normals.
struct Transform {
  int inputs = 1;
  std::function<double(const double*)> apply = [](const double* z) {
    return z[0];
  };
};

inline Transform GammaOfShapeTwo() {
  return {4, [](const double* z) {
            return (z[0] * z[0] + z[1] * z[1] + z[2] * z[2] + z[3] * z[3]) / 2;
          }};
}

inline Transform UnitHorseshoe() {
  return {3, [](const double* z) { return z[0] * z[1] / z[2]; }};
}

struct ChainPlan {
  int64_t rows = 4000;  // A multiple of the four chains.
  int64_t columns = 1;
  double correlation = 0;  // Of each normal with the one before it.
  Transform law;
};

// Stationary chains, a draw in each row.
inline Matrix RunChains(const ChainPlan& plan, std::mt19937_64& engine) {
  std::normal_distribution<double> normal;
  std::vector<double> state(plan.columns * plan.law.inputs);
  Matrix values{plan.rows, plan.columns};
  values.values.reserve(plan.rows * plan.columns);
  for (int64_t row = 0; row < plan.rows; ++row) {
    const double kept = row % (plan.rows / 4) == 0 ? 0 : plan.correlation;
    const double fresh = std::sqrt(1 - kept * kept);
    for (double& z : state) z = kept * z + fresh * normal(engine);
    for (int64_t j = 0; j < plan.columns; ++j) {
      values.values.push_back(plan.law.apply(&state[j * plan.law.inputs]));
    }
  }
  return values;
}

// As a file with so many significant digits would hold them.
inline Matrix WithDigits(Matrix values, int digits) {
  for (double& x : values.values)
    x = std::strtod(absl::StrFormat("%.*g", digits, x).c_str(), nullptr);
  return values;
}

// Rows picked at random, with replacement.
inline Matrix Resampled(const Matrix& points, int64_t rows,
                        std::mt19937_64& engine) {
  Matrix values{rows, points.columns};
  for (int64_t row = 0; row < rows; ++row) {
    const auto first =
        points.values.begin() +
        static_cast<int64_t>(engine() % points.rows) * points.columns;
    values.values.insert(values.values.end(), first, first + points.columns);
  }
  return values;
}

inline Measure AsChains(Matrix values) {
  const std::vector<int64_t> lengths(4, values.rows / 4);
  return Draws(std::move(values), {}, lengths).value();
}

}  // namespace localmass::core

#endif  // CORE_TESTING_CHAINS_H_
