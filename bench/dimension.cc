// How the time for one ball of a diagonal Gaussian grows with the dimension.

#include <cmath>
#include <cstdint>
#include <cstdlib>

#include "absl/strings/str_format.h"
#include "bench/timing.h"
#include "core/testing/cases.h"

int main() {
  namespace core = localmass::core;
  for (int64_t dimension = 100; dimension <= 1'000'000; dimension *= 10) {
    const core::Measure measure = core::GeometricNormal(dimension, 1e4, 2);
    const auto size = static_cast<double>(dimension);
    // About half of the mean squared distance.
    const core::Balls balls{.radii = {std::sqrt(0.27 * size)}};
    const double seconds = localmass::bench::LeastSeconds([&] {
      if (!core::ComputeBallMass(measure, balls).ok()) std::abort();
    });
    absl::PrintF("d %7d  %9.1f us  %5.1f ns a coordinate\n", dimension,
                 seconds * 1e6, seconds * 1e9 / size);
  }
}
