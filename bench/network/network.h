#ifndef BENCH_NETWORK_NETWORK_H_
#define BENCH_NETWORK_NETWORK_H_

#include <cmath>
#include <ctime>

#include "localmass/core/ball_mass.h"
#include "localmass/core/measure.h"

namespace localmass::bench {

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
