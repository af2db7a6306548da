#ifndef CORE_TESTING_CHANCE_H_
#define CORE_TESTING_CHANCE_H_

#include <cstdint>
#include <initializer_list>
#include <random>
#include <string>
#include <vector>

#include "localmass/core/measure.h"

namespace localmass::core {

// Random inputs for property tests. The seed is fixed, unless
// --gtest_random_seed gives another.
class Chance {
 public:
  Chance();

  double Between(double low, double high);
  // 10 to a power between `low` and `high`.
  double Decades(double low, double high);
  double Signed(double size) { return OneOf({-size, size}); }
  template <typename T>
  T OneOf(std::initializer_list<T> choices) {
    return choices.begin()[engine_() % choices.size()];
  }

  // Rising, with exponents between `low` and `high`.
  std::vector<double> Radii(int count, double low, double high);
  // A rotation.
  Matrix Orthogonal(int dimension);

  // Measures as ParseMeasure reads them. Locations and scales span `decades` on
  // either side of 1, and shapes span as much of that as the limits allow.
  std::string LineMeasure(double decades);
  std::string Gaussian(int dimension, double decades);

 private:
  std::string Family(double decades);

  std::mt19937_64 engine_;
};

}  // namespace localmass::core

#endif  // CORE_TESTING_CHANCE_H_
