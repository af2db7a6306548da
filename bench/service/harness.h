// What the service's benchmarks share.
#ifndef LOCALMASS_BENCH_SERVICE_HARNESS_H_
#define LOCALMASS_BENCH_SERVICE_HARNESS_H_

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "bench/timing.h"

namespace localmass::bench {

// A figure is worth nothing if the calls behind it failed.
inline void Require(bool condition, const std::string& expectation) {
  if (condition) return;
  std::cerr << "FAILED: expected " << expectation << "\n";
  std::_Exit(EXIT_FAILURE);
}

inline double SecondsOf(absl::FunctionRef<void()> work) {
  return SecondsEach(work, 1);
}

inline double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return values.at(values.size() / 2);
}

// The median seconds of each. Taking turns exposes both to the same noise.
inline std::pair<double, double> Race(int rounds,
                                      absl::FunctionRef<void()> first,
                                      absl::FunctionRef<void()> second) {
  std::vector<double> firsts;
  std::vector<double> seconds;
  for (int round = 0; round < rounds; ++round) {
    firsts.push_back(SecondsOf(first));
    seconds.push_back(SecondsOf(second));
  }
  return {Median(firsts), Median(seconds)};
}

using Section = std::pair<std::string, void (*)()>;

// Runs the section that the command line names, or all of them.
inline int RunSections(const std::vector<Section>& sections, int argc,
                       char** argv) {
  std::string names;
  bool ran = false;
  for (const auto& [name, run] : sections) {
    names += " " + name;
    if (argc > 2 || (argc == 2 && name != argv[1])) continue;
    run();
    ran = true;
  }
  if (!ran) std::cerr << "Name one section, or none for all:" << names << "\n";
  return ran ? EXIT_SUCCESS : 2;
}

}  // namespace localmass::bench

#endif  // LOCALMASS_BENCH_SERVICE_HARNESS_H_
