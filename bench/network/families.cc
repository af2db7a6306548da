// Masses and RE-KL of 50,000 pooled weights of each family, on 24 radii, beside
// those of normal weights. An argument gives another number of weights.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string>

#include "absl/strings/str_format.h"
#include "bench/network/network.h"
#include "bench/network/weights.h"
#include "bench/rows.h"
#include "core/measure/node.h"
#include "localmass/core/re_kl.h"

namespace localmass::bench {
namespace {

struct PoolTimes {
  double masses = std::numeric_limits<double>::infinity();
  double divergence = masses;
  double error = 0;
};

// The least of a few runs, each of which pools the weights afresh.
PoolTimes Time(const core::Measure& network) {
  const core::Balls balls = NetworkBalls();
  const auto masses = [&] {
    core::ComputeBallMass(core::Pooled(network).value(), balls).value();
  };
  core::ReKlBounds bounds;
  const auto divergence = [&] {
    bounds = core::ComputeReKlBounds(SpikeAndSlabPrior(),
                                     core::Pooled(network).value(), balls)
                 .value();
  };
  PoolTimes times;
  const int rounds = network.dimension() < 200'000 ? 4 : 1;
  for (int round = 0; round < rounds; ++round) {
    for (int repeat = 0; repeat < 4; ++repeat) {
      times.masses = std::min(times.masses, ProcessorSeconds(masses));
    }
    times.divergence = std::min(times.divergence, ProcessorSeconds(divergence));
  }
  for (const core::ReKlAtRadius& ball : bounds.balls) {
    times.error =
        std::max(times.error, ball.approximation_to_target.relative_error);
  }
  return times;
}

void TimeFamilies(int64_t count) {
  const auto [locs, scales] = RandomWeights(count);
  core::Values spikes(count);
  core::Values logits(count);
  core::Values half_fixed = scales;
  for (int64_t i = 0; i < count; ++i) {
    logits[i] = 2 * std::sin(static_cast<double>(i));
    spikes[i] = 1 / (1 + std::exp(logits[i]));
    if (i % 2 == 1) half_fixed[i] = 0;
  }
  const core::Measure normal = core::Normal(locs, scales).value();
  const PoolTimes base = Time(normal);
  const auto print = [&](const char* family, const PoolTimes& times) {
    PrintRow("families", absl::StrFormat("`%s`", family), Seconds(times.masses),
             Ratio(times.masses / base.masses), Seconds(times.divergence),
             Ratio(times.divergence / base.divergence), Error(times.error));
  };
  print("normal", base);
  print("spike_and_slab", Time(core::SpikeAndSlab(spikes, normal).value()));
  print("normal_or_atom", Time(core::MeasureOfFamily(core::kNormalOrAtomFamily,
                                                     {locs, half_fixed})
                                   .value()));
  print("laplace", Time(core::Laplace(locs, scales).value()));
  print("student_t", Time(core::StudentT({3}, locs, scales).value()));
  print("cauchy", Time(core::Cauchy(locs, scales).value()));
  print("hard_concrete", Time(core::HardConcrete(logits, locs).value()));
}

}  // namespace
}  // namespace localmass::bench

int main(int argc, char** argv) {
  localmass::bench::TimeFamilies(argc > 1 ? std::stoll(argv[1]) : 50'000);
}
