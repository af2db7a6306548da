// Audits two sets of draws for bench/audit's Python programs, on one thread.
//
// Reads the settings (columns, each side's chains, joint, rounds) and both
// sides' values. Prints the seconds, then the outcome's fields.

#include <algorithm>
#include <cstdint>
#include <vector>

#include "bench/arrays.h"
#include "bench/timing.h"
#include "localmass/core/audit.h"

namespace localmass::bench {
namespace {

core::Measure AsChains(const std::vector<double>& values, int64_t columns,
                       int64_t chains) {
  const int64_t rows = std::ssize(values) / columns;
  return core::Draws({rows, columns, values}, {},
                     std::vector<int64_t>(chains, rows / chains))
      .value();
}

double Code(core::Verdict verdict) { return static_cast<int>(verdict); }

void Run() {
  const std::vector<double> settings = ReadArray();
  const std::vector<double> p = ReadArray();
  const std::vector<double> q = ReadArray();
  const auto setting = [&](size_t i) { return static_cast<int>(settings[i]); };
  core::Audit audit;
  const double seconds = LeastSeconds(
      [&] {
        audit = core::AuditCoordinates(AsChains(p, setting(0), setting(1)),
                                       AsChains(q, setting(0), setting(2)),
                                       {.joint = setting(3) != 0})
                    .value();
      },
      setting(4));
  PrintArray({seconds});
  const core::Finding& first = audit.findings[0];
  const bool warns = std::ranges::count(audit.warnings, "DEPENDENCE_DIFFERS",
                                        &core::Warning::code) > 0;
  PrintArray({Code(audit.verdict), static_cast<double>(first.coordinate),
              Code(first.verdict), static_cast<double>(audit.differing),
              warns ? 1.0 : 0.0});
  const std::vector<int64_t>& joint = audit.dependence->findings[0].coordinates;
  PrintArray({joint.begin(), joint.end()});
}

}  // namespace
}  // namespace localmass::bench

int main() { localmass::bench::Run(); }
