// Our side of against_scipy.py. Reads a normal weight's mean and scale from
// each line. Prints the seconds for the masses and then their logarithms on one
// line, and likewise RE-KL on the next. Each time starts from the bare
// parameters.

#include <algorithm>
#include <iostream>
#include <limits>
#include <utility>

#include "absl/strings/str_format.h"
#include "bench/network/network.h"
#include "bench/network/weights.h"
#include "localmass/core/re_kl.h"

int main() {
  namespace bench = localmass::bench;
  namespace core = localmass::core;
  bench::NormalWeights weights;
  for (double loc = 0, scale = 0; std::cin >> loc >> scale;) {
    weights.locs.push_back(loc);
    weights.scales.push_back(scale);
  }
  const core::Balls balls = bench::NetworkBalls();
  bench::NormalWeights
      given;  // Like SciPy's arrays, these are ready beforehand.
  const auto pool = [&] {
    return core::Pooled(
               core::Normal(std::move(given.locs), std::move(given.scales))
                   .value())
        .value();
  };
  const auto print_least_seconds = [&](const auto& function) {
    double least = std::numeric_limits<double>::infinity();
    for (int round = 0; round < 15; ++round) {
      given = weights;
      least = std::min(least, bench::ProcessorSeconds(function));
    }
    absl::PrintF("%g", least);
  };

  core::BallMasses masses;
  print_least_seconds(
      [&] { masses = core::ComputeBallMass(pool(), balls).value(); });
  for (const core::BallMass& ball : masses.masses) {
    absl::PrintF(" %.17g", ball.log_mass.value);
  }
  absl::PrintF("\n");

  core::ReKlBounds bounds;
  print_least_seconds([&] {
    bounds = core::ComputeReKlBounds(bench::SpikeAndSlabPrior(), pool(), balls)
                 .value();
  });
  for (const core::ReKlAtRadius& ball : bounds.balls) {
    absl::PrintF(" %.17g", ball.approximation_to_target.log_divergence);
  }
  absl::PrintF("\n");
}
