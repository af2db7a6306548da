// How often a sampled posterior's 95% intervals hold the exact mass, and how
// wide they are against the spread of the estimates.
#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdio>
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

// Each seed has its own data, whose groups differ not at all, a little or much.
void StudyHierarchy(int parameters, const core::ScalePrior& scale) {
  constexpr int kHierarchies = 100;
  std::vector<core::CentredHierarchy> models;
  models.reserve(kHierarchies);
  core::Chance chance;
  for (int i = 0; i < kHierarchies; ++i) {
    models.emplace_back(parameters - 2, 7.5 * (i % 3), chance);
  }
  std::atomic<int> covered = 0;
  std::atomic<int> warned = 0;
  std::atomic<int> silent_misses = 0;
  Values errors(kHierarchies);
  core::ThreadPool(2).ParallelFor(kHierarchies, [&](int64_t seed) {
    const core::CentredHierarchy& model = models[seed];
    const core::Context context{.seed = static_cast<uint64_t>(seed)};
    const Measure posterior = core::Posterior(model.Prior(scale.measure),
                                              {model.Likelihood()}, context)
                                  .value();
    const auto answer =
        core::ComputeBallMass(posterior, model.TinyCube(), context).value();
    const auto [value, lower, upper] = answer.masses[0].log_mass;
    const double truth = model.LogMassOfTinyCube(scale.density);
    const bool holds = lower <= truth && truth <= upper;
    covered += holds ? 1 : 0;
    warned += answer.warnings.empty() ? 0 : 1;
    silent_misses += !holds && answer.warnings.empty() ? 1 : 0;
    if (answer.warnings.empty()) errors[seed] = std::abs(value - truth);
  });
  absl::PrintF("| %d | `%s` | %d | %d | %d | %.1e |\n", parameters, scale.name,
               covered.load(), warned.load(), silent_misses.load(),
               std::ranges::max(errors));
  std::fflush(stdout);
}

void RunHierarchies() {
  absl::PrintF(
      "| Parameters | Prior of the scale | Covered | Warned | Missed without a "
      "warning | Largest error without one |\n|---|---|---|---|---|---|\n");
  for (const int parameters : {10, 20}) {
    for (const core::ScalePrior& scale :
         {core::ScalePrior::OfGamma(1, 0.2),
          core::ScalePrior::OfLogNormal(1, 1.5),
          core::ScalePrior::OfGamma(0.1, 0.1)}) {
      StudyHierarchy(parameters, scale);
    }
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

int main(int argc, char** argv) {
  if (argc > 1 && std::string(argv[1]) == "hierarchies") {
    localmass::bench::RunHierarchies();
  } else {
    localmass::bench::Run();
  }
}
