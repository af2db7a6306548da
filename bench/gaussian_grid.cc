// Accuracy and speed on 120 Gaussian balls, against CompQuadForm. Each ball's
// times go to standard error.

#include <malloc.h>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <limits>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "bench/comp_quad_form.h"
#include "bench/rows.h"
#include "bench/timing.h"
#include "core/prepare/gaussian_spectrum.h"
#include "core/testing/cases.h"

namespace localmass::bench {
namespace {

constexpr double kRight = 1e-10;
constexpr double kNever = std::numeric_limits<double>::infinity();

double ErrorOf(double log_mass, const core::Case& known) {
  return std::abs(log_mass - known.logs[0]) / std::max(1.0, -known.logs[0]);
}

QuadraticForm FormOf(const core::Case& known) {
  const core::GaussianSpectrum spectrum = core::SpectrumOf(known.measure, {});
  QuadraticForm form{.bound = std::pow(known.balls.radii[0], 2)};
  for (size_t j = 0; j < spectrum.scales.size(); ++j) {
    form.variances.push_back(std::pow(spectrum.scales[j], 2));
    form.noncentralities.push_back(
        std::pow(spectrum.offsets[j] / spectrum.scales[j], 2));
  }
  return form;
}

// With hindsight, the method gets the loosest tolerance that makes it right.
double PeerSeconds(const PeerMethod& method, const core::Case& known) {
  const QuadraticForm form = FormOf(known);
  const double needed =
      kRight * std::max(1.0, -known.logs[0]) * std::exp(known.logs[0]);
  if (needed == 0) return kNever;  // The mass is below the least double.
  for (const double slack : {1.0, 1e-1, 1e-2, 1e-4}) {
    double mass = 0;
    const auto run = [&] { mass = method.probability(form, slack * needed); };
    const double first = SecondsEach(run, 1);
    if (ErrorOf(std::log(mass), known) <= kRight) {
      return LeastSeconds(run, first < 0.05 ? 7 : 2);
    }
    if (first > 0.2) break;
  }
  return kNever;
}

// Our seconds for one ball, and those of the quickest peer that is right.
struct Times {
  double ours;
  double peer;
};

void PrintSpeed(const std::string& dimensions,
                const std::vector<Times>& balls) {
  const auto geometric_mean = [&](double Times::*side) {
    double sum = 0;
    for (const Times& ball : balls) sum += std::log(ball.*side);
    return std::exp(sum / static_cast<double>(balls.size()));
  };
  double least = kNever;
  for (const auto& [ours, peer] : balls) least = std::min(least, peer / ours);
  const double ours = geometric_mean(&Times::ours);
  const double peer = geometric_mean(&Times::peer);
  PrintRow("gaussian-speed", dimensions, Count(std::ssize(balls)),
           Seconds(ours), Seconds(peer), Ratio(peer / ours), Ratio(least));
}

int Run(const char* library) {
  // Farebrother's routine allocates room for all its terms on each call. Spare
  // it a system call for that.
  mallopt(M_MMAP_THRESHOLD, 16 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
  const auto methods = LoadCompQuadForm(library);
  if (!methods.ok()) {
    std::cerr << methods.status() << "\n";
    return 1;
  }
  std::map<std::string, int> right;
  double worst = 0;
  std::map<int64_t, std::vector<Times>> by_dimension;
  for (const core::Case& known : core::ReadCases("gaussian_grid")) {
    double peer = kNever;
    std::string quickest = "none";
    for (const PeerMethod& method : *methods) {
      const double seconds = PeerSeconds(method, known);
      right[method.name] += seconds < kNever ? 1 : 0;
      if (seconds < peer) quickest = method.name;
      peer = std::min(peer, seconds);
    }
    double log_mass = 0;
    const double ours = LeastSeconds([&] {
      log_mass = core::ComputeBallMass(known.measure, known.balls)
                     .value()
                     .masses[0]
                     .log_mass.value;
    });
    worst = std::max(worst, ErrorOf(log_mass, known));
    right["localmass"] += ErrorOf(log_mass, known) <= kRight ? 1 : 0;
    absl::FPrintF(stderr, "d %4d  log mass %10.3f  %7.2f us  %-11s %10.2f us\n",
                  known.measure.dimension(), known.logs[0], ours * 1e6,
                  quickest, peer * 1e6);
    if (peer == kNever) continue;
    by_dimension[known.measure.dimension()].push_back({ours, peer});
  }
  for (const auto& [name, count] : right) {
    PrintRow("gaussian-right", name, Count(count),
             name == "localmass" ? Error(worst) : "");
  }
  std::vector<Times> all;
  for (const auto& [dimension, balls] : by_dimension) {
    PrintSpeed(Count(dimension), balls);
    all.insert(all.end(), balls.begin(), balls.end());
  }
  PrintSpeed("All", all);
  return 0;
}

}  // namespace
}  // namespace localmass::bench

int main(int argc, char** argv) {
  if (argc == 2) return localmass::bench::Run(argv[1]);
  std::cerr << "Usage: bench-gaussian-grid PATH/CompQuadForm.so\n";
  return 2;
}
