// How an audit of normal weights against a one-value prior grows with their
// number, up to the argument (25 million), on one thread and the default
// budget.

#include "localmass/core/audit.h"

#include <sys/resource.h>

#include <cstdint>
#include <string>
#include <utility>

#include "absl/strings/str_format.h"
#include "bench/network/network.h"

namespace localmass::bench {
namespace {

double PeakMegabytes() {
  rusage usage = {};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) / 1024;
}

void TimeAudits(int64_t count) {
  Weights weights = RandomWeights(count);
  const core::Measure network =
      core::Normal(std::move(weights.locs), std::move(weights.scales)).value();
  for (const auto& [name, prior] :
       {std::pair("spike_and_slab", SpikeAndSlabPrior()),
        std::pair("normal", core::Normal({}, {}).value())}) {
    for (const core::Values& radius : {core::Values{0.05}, core::Values{}}) {
      const double seconds = ProcessorSeconds([&, &target = prior] {
        core::AuditCoordinates(target, network, {.radius = radius}).value();
      });
      absl::PrintF(
          "%8d weights  %-14s %-11s %6.2f s  %5.0f ns each  peak %3.0f MiB\n",
          count, name, radius.empty() ? "no radius" : "radius 0.05", seconds,
          seconds * 1e9 / static_cast<double>(count), PeakMegabytes());
    }
  }
}

}  // namespace
}  // namespace localmass::bench

int main(int argc, char** argv) {
  const int64_t most = argc > 1 ? std::stoll(argv[1]) : 25'000'000;
  for (const int64_t share : {100, 10, 1}) {
    localmass::bench::TimeAudits(most / share);
  }
}
