// Our side of against_ndtr.py. Reads the means, the scales and the radii.
// Prints the seconds, from the bare parameters, and then the first of the log
// masses.

#include <utility>

#include "bench/arrays.h"
#include "bench/timing.h"
#include "localmass/core/coordinate_masses.h"

int main() {
  namespace bench = localmass::bench;
  namespace core = localmass::core;
  constexpr size_t kPrinted = 100'000;
  const std::pair weights = {bench::ReadArray(), bench::ReadArray()};
  const core::CoordinateBalls balls = {.radii = bench::ReadArray()};
  const auto masses = [&](std::pair<core::Values, core::Values> given) {
    core::Measure normal =
        core::Normal(std::move(given.first), std::move(given.second)).value();
    // The measure is returned too, since the peer does not free its input
    // either.
    return std::pair(core::ComputeCoordinateMasses(normal, balls).value(),
                     normal);
  };
  bench::PrintArray({bench::LeastSecondsOn(weights, masses)});
  core::Values log_masses = masses(weights).first.log_masses;
  log_masses.resize(kPrinted);
  bench::PrintArray(log_masses);
}
