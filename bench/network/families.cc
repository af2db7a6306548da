// Masses and RE-KL of 50,000 pooled weights of each family, on 24 radii.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>

#include "absl/strings/str_format.h"
#include "bench/network/network.h"
#include "bench/network/weights.h"
#include "bench/rows.h"
#include "localmass/core/re_kl.h"

namespace localmass::bench {
namespace {

void Time(const char* family, const core::Measure& network) {
  const core::Balls balls = NetworkBalls();
  const double for_masses = ProcessorSeconds([&] {
    core::ComputeBallMass(core::Pooled(network).value(), balls).value();
  });
  absl::StatusOr<core::ReKlBounds> bounds;
  const double for_divergence = ProcessorSeconds([&] {
    bounds = core::ComputeReKlBounds(SpikeAndSlabPrior(),
                                     core::Pooled(network).value(), balls);
  });
  double error = 0;
  for (const core::ReKlAtRadius& ball : bounds.value().balls) {
    error = std::max(error, ball.approximation_to_target.relative_error);
  }
  PrintRow("families", absl::StrFormat("`%s`", family), Seconds(for_masses),
           Seconds(for_divergence), Error(error));
}

void TimeFamilies(int64_t count) {
  const auto [locs, scales] = RandomWeights(count);
  core::Values spikes(count);
  core::Values logits(count);
  for (int64_t i = 0; i < count; ++i) {
    logits[i] = 2 * std::sin(static_cast<double>(i));
    spikes[i] = 1 / (1 + std::exp(logits[i]));
  }
  const core::Measure normal = core::Normal(locs, scales).value();
  Time("normal", normal);
  Time("spike_and_slab", core::SpikeAndSlab(spikes, normal).value());
  Time("student_t", core::StudentT({3}, locs, scales).value());
  Time("laplace", core::Laplace(locs, scales).value());
  Time("hard_concrete", core::HardConcrete(logits, locs).value());
}

}  // namespace
}  // namespace localmass::bench

int main(int argc, char** argv) {
  localmass::bench::TimeFamilies(argc > 1 ? std::stoll(argv[1]) : 50'000);
}
