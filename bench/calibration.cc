// How often the intervals from draws are right, over many seeds.
//
//   bench-calibration mass|exponent|density [SEEDS]

#include <algorithm>
#include <cmath>
#include <iostream>
#include <numbers>
#include <string>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "core/testing/chains.h"
#include "localmass/core/mass_index.h"
#include "localmass/core/re_kl.h"

namespace localmass::core {
namespace {

constexpr double kSlow = 0.9;

bool Holds(const Estimate& interval, double truth) {
  return interval.lower <= truth && truth <= interval.upper;
}

double Percent(int count, int of) { return 100.0 * count / of; }

const char* Kind(double correlation) {
  return correlation == 0 ? "independent" : "AR(0.9)";
}

double NormalMass(double center, double radius) {
  return (std::erf((center + radius) / std::numbers::sqrt2) -
          std::erf((center - radius) / std::numbers::sqrt2)) /
         2;
}

void StudyMass(int seeds) {
  std::cout << "| Ball | Chains | Effective draws in it | Covers | Width over "
               "need |\n"
               "|---|---|---|---|---|\n";
  for (const auto& [center, radius] : {std::pair(0.0, 0.002),
                                       {0, 0.02},
                                       {0, 0.1},
                                       {0, 1},
                                       {2, 1},
                                       {2.5, 0.5},
                                       {3.5, 0.5}}) {
    for (const double correlation : {0.0, kSlow}) {
      const double truth = NormalMass(center, radius);
      int covered = 0;
      double square_error = 0;
      double width = 0;
      for (int seed = 0; seed < seeds; ++seed) {
        std::mt19937_64 engine(seed);
        const Measure draws =
            AsChains(RunChains({.correlation = correlation}, engine));
        const Estimate log = ComputeBallMass(draws, {{center}, {radius}})
                                 .value()
                                 .masses[0]
                                 .log_mass;
        covered += Holds(log, std::log(truth)) ? 1 : 0;
        square_error += std::pow(std::exp(log.value) - truth, 2) / seeds;
        width += (std::exp(log.upper) - std::exp(log.lower)) / seeds;
      }
      absl::PrintF("| %g ± %g | %s | %.0f | %.1f%% | %.2f |\n", center, radius,
                   Kind(correlation),
                   truth * truth * (1 - truth) / square_error,
                   Percent(covered, seeds),
                   width / (2 * 1.96 * std::sqrt(square_error)));
    }
  }
}

struct Subject {
  const char* name;
  Transform law;
  double exponent = 1;
  double density = 0;  // At 0, where it is positive and finite.
  int64_t columns = 1;
};

std::vector<Subject> Subjects() {
  const double peak = 1 / std::sqrt(2 * std::numbers::pi);
  return {
      {"normal", {}, 1, peak},
      {"gamma(2)", GammaOfShapeTwo(), 2},
      {"normal in 5 dimensions", {}, 5, std::pow(peak, 5), 5},
      {"normal, 1.5 sd out",
       {1, [](const double* z) { return z[0] + 1.5; }},
       1,
       peak * std::exp(-1.125)},
      {"normal, 3 sd out", {1, [](const double* z) { return z[0] + 3; }}, 1},
      {"Laplace",
       {4, [](const double* z) { return z[0] * z[1] + z[2] * z[3]; }},
       1,
       0.5},
      {"Cauchy",
       {2, [](const double* z) { return z[0] / z[1]; }},
       1,
       1 / std::numbers::pi},
      {"horseshoe", UnitHorseshoe()},
  };
}

void StudyExponent(int seeds) {
  std::cout << "| Law | Draws | Chains | Determined | RMSE | Covers | Log "
               "factor warning |\n"
               "|---|---|---|---|---|---|---|\n";
  for (const Subject& subject : Subjects()) {
    for (const auto& [rows, correlation] :
         {std::pair(4000, 0.0), {4000, kSlow}, {100'000, 0}}) {
      int determined = 0;
      int covered = 0;
      int warned = 0;
      double square_error = 0;
      for (int seed = 0; seed < seeds; ++seed) {
        std::mt19937_64 engine(seed);
        const Measure draws = AsChains(RunChains(
            {rows, subject.columns, correlation, subject.law}, engine));
        const MassIndex index = DeriveMassIndex(draws, {}).value();
        if (!index.exponent) continue;
        ++determined;
        covered += Holds(*index.exponent, subject.exponent) ? 1 : 0;
        warned += static_cast<int>(std::ranges::count(
            index.warnings, "LOG_FACTOR_POSSIBLE", &Warning::code));
        square_error += std::pow(index.exponent->value - subject.exponent, 2);
      }
      if (determined == 0) {
        absl::PrintF("| %s | %d | %s | 0%% | | | |\n", subject.name, rows,
                     Kind(correlation));
        continue;
      }
      absl::PrintF("| %s | %d | %s | %.1f%% | %.3f | %.1f%% | %.1f%% |\n",
                   subject.name, rows, Kind(correlation),
                   Percent(determined, seeds),
                   std::sqrt(square_error / determined),
                   Percent(covered, seeds), Percent(warned, seeds));
    }
  }
}

void StudyDensity(int seeds) {
  std::cout << "| Law | Chains | Given | RMSE of its log | Covers "
               "|\n|---|---|---|---|---|\n";
  for (const Subject& subject : Subjects()) {
    for (const double correlation : {0.0, kSlow}) {
      if (subject.density == 0) continue;
      const Measure unit =
          WithDimension(Uniform({-0.5}, {0.5}).value(), subject.columns)
              .value();
      int given = 0;
      int covered = 0;
      double square_error = 0;
      for (int seed = 0; seed < seeds; ++seed) {
        std::mt19937_64 engine(seed);
        const Measure draws = AsChains(RunChains(
            {4000, subject.columns, correlation, subject.law}, engine));
        const auto ratio =
            ComputeReKlBounds(unit, draws, {{}, {0.1}, Norm::kMaximum})
                .value()
                .log_density_ratio;
        if (!ratio) continue;
        ++given;
        covered += Holds(*ratio, std::log(subject.density)) ? 1 : 0;
        square_error += std::pow(ratio->value - std::log(subject.density), 2);
      }
      absl::PrintF("| %s | %s | %.1f%% | %.3f | %.1f%% |\n", subject.name,
                   Kind(correlation), Percent(given, seeds),
                   std::sqrt(square_error / given), Percent(covered, given));
    }
  }
}

}  // namespace
}  // namespace localmass::core

int main(int argc, char** argv) {
  namespace core = localmass::core;
  const std::string study = argc > 1 ? argv[1] : "";
  int seeds = 500;
  const bool readable =
      argc < 3 || (absl::SimpleAtoi(argv[2], &seeds) && seeds > 0);
  for (const auto& [name, run] : {std::pair("mass", &core::StudyMass),
                                  {"exponent", &core::StudyExponent},
                                  {"density", &core::StudyDensity}}) {
    if (!readable || study != name) continue;
    run(seeds);
    return 0;
  }
  std::cerr << "Usage: bench-calibration mass|exponent|density [SEEDS]\n";
  return 2;
}
