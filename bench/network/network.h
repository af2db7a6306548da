#ifndef BENCH_NETWORK_NETWORK_H_
#define BENCH_NETWORK_NETWORK_H_

#include <cmath>
#include <cstdint>
#include <ctime>
#include <random>

#include "localmass/core/ball_mass.h"
#include "localmass/core/measure.h"

namespace localmass::bench {

struct Weights {
  core::Values locs;
  core::Values scales;
};

// Means of spread 0.1, and scales spread evenly over the decades 1e-4 to 0.1.
inline Weights RandomWeights(int64_t count) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): runs must repeat.
  std::mt19937_64 engine(1);
  std::normal_distribution<double> loc(0, 0.1);
  std::uniform_real_distribution<double> decade(-4, -1);
  Weights weights{core::Values(count), core::Values(count)};
  for (int64_t i = 0; i < count; ++i) {
    weights.locs[i] = loc(engine);
    weights.scales[i] = std::pow(10, decade(engine));
  }
  return weights;
}

inline core::Measure SpikeAndSlabPrior() {
  return core::SpikeAndSlab({0.5}, core::Normal({}, {}).value()).value();
}

// 24 geometric radii from 0.001 to 0.3, at the origin.
inline core::Balls NetworkBalls() {
  core::Balls balls;
  for (int k = 0; k < 24; ++k) {
    balls.radii.push_back(0.001 * std::pow(300, k / 23.0));
  }
  return balls;
}

// For work too long to repeat until the machine leaves it alone.
template <typename Function>
double ProcessorSeconds(const Function& function) {
  const std::clock_t start = std::clock();
  function();
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

}  // namespace localmass::bench

#endif  // BENCH_NETWORK_NETWORK_H_
