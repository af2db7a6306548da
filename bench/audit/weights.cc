// Times the audit of normal weights against a prior, on one thread. It uses
// only what the first release had, so that it builds against that too.
//
// Reads the weights' locs and scales, and the scales of the prior's equally
// weighted components. Prints the seconds, and how many weights are kept.

#include <vector>

#include "bench/arrays.h"
#include "bench/timing.h"
#include "localmass/core/audit.h"

int main() {
  namespace bench = localmass::bench;
  namespace core = localmass::core;
  const core::Values locs = bench::ReadArray();
  const core::Measure weights = core::Normal(locs, bench::ReadArray()).value();
  std::vector<core::Measure> components;
  for (const double scale : bench::ReadArray())
    components.push_back(core::Normal({}, {scale}).value());
  const core::Measure prior = components.size() == 1
                                  ? components[0]
                                  : core::Mixture({}, components).value();
  core::Audit audit;
  const double seconds = bench::LeastSeconds(
      [&] { audit = core::AuditCoordinates(prior, weights, {}).value(); }, 2);
  bench::PrintArray({seconds, static_cast<double>(audit.variables[0].kept)});
}
