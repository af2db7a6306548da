// How often a sampled posterior's 95% intervals hold the exact mass, and how
// wide they are against the spread of the estimates.
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "core/testing/posteriors.h"
#include "localmass/core/ball_mass.h"

namespace localmass::bench {
namespace {

using core::Measure;
using core::Values;

constexpr int kSeeds = 200;

struct Ball {
  const char* name;
  Values center;
  double radius;
};

void Study(const std::string& model, const Measure& prior,
           const core::Formula& formula, const Measure& exact,
           const std::vector<Ball>& balls) {
  std::vector<std::vector<core::Estimate>> estimates(
      balls.size(), std::vector<core::Estimate>(kSeeds));
  std::vector<std::vector<int>> warned(balls.size(), std::vector<int>(kSeeds));
  core::ThreadPool(2).ParallelFor(kSeeds, [&](int64_t seed) {
    const core::Context context{.seed = static_cast<uint64_t>(seed)};
    const Measure posterior =
        core::Posterior(prior, {formula}, context).value();
    for (size_t k = 0; k < balls.size(); ++k) {
      const auto answer =
          core::ComputeBallMass(posterior, {balls[k].center, {balls[k].radius}},
                                context)
              .value();
      estimates[k][seed] = answer.masses[0].log_mass;
      warned[k][seed] = !answer.warnings.empty();
    }
  });
  for (size_t k = 0; k < balls.size(); ++k) {
    const double truth =
        core::ComputeBallMass(exact, {balls[k].center, {balls[k].radius}})
            ->masses[0]
            .log_mass.value;
    double covered = 0;
    double half_width = 0;
    double square = 0;
    for (const auto& [value, lower, upper] : estimates[k]) {
      covered += lower <= truth && truth <= upper;
      half_width += (value - lower) / kSeeds;
      square += std::pow(value - truth, 2) / kSeeds;
    }
    absl::PrintF("| %s | %s | %.4g | %.1f%% | %.1e | %.2f | %d |\n", model,
                 balls[k].name, truth, 100 * covered / kSeeds, half_width,
                 half_width / (1.96 * std::sqrt(square)),
                 std::ranges::count(warned[k], 1));
  }
}

void Run() {
  absl::PrintF(
      "| Model | Ball | Log mass | Covered | Half width | Against spread | "
      "Warned |\n"
      "|---|---|---|---|---|---|---|\n");
  core::Chance chance;
  for (const int dimension : {2, 5, 20}) {
    const core::Regression regression =
        core::RandomRegression(40, dimension, chance);
    const Measure prior = *core::Normal({0}, {1});
    Values near;
    for (int j = 0; j < dimension; ++j) near.push_back(std::cos(j));
    const double spread = 0.2 * std::sqrt(dimension);
    Study(absl::StrFormat("Regression, d = %d", dimension), prior,
          core::AsFormula(regression), *core::Posterior(prior, {regression}),
          {{"Tiny", near, 1e-9},
           {"Typical", near, spread},
           {"Wide", near, 2 * spread},
           {"Far", {-3}, 1}});
  }
  Study("Two modes", *core::Normal({0}, {2}), core::TwoModes::Likelihood(),
        core::TwoModes::Exact(),
        {{"Tiny", {3, 1}, 1e-9},
         {"One mode", {-2, -2}, 0.2},
         {"Part of each", {0, 0}, 2.9},
         {"Between", {0, 0}, 0.5}});
}

}  // namespace
}  // namespace localmass::bench

int main() { localmass::bench::Run(); }
