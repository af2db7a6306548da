#ifndef BENCH_NETWORK_WEIGHTS_H_
#define BENCH_NETWORK_WEIGHTS_H_

#include <cmath>
#include <cstdint>
#include <random>
#include <vector>

namespace localmass::bench {

struct NormalWeights {
  std::vector<double> locs;
  std::vector<double> scales;
};

// Means of spread 0.1, and scales spread evenly over the decades 1e-4 to 0.1.
inline NormalWeights RandomWeights(int64_t count) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): runs must repeat.
  std::mt19937_64 engine(1);
  std::normal_distribution<double> loc(0, 0.1);
  std::uniform_real_distribution<double> decade(-4, -1);
  NormalWeights weights;
  for (int64_t i = 0; i < count; ++i) {
    weights.locs.push_back(loc(engine));
    weights.scales.push_back(std::pow(10, decade(engine)));
  }
  return weights;
}

}  // namespace localmass::bench

#endif  // BENCH_NETWORK_WEIGHTS_H_
