// A logistic posterior's mass curve, normaliser included, on one thread.
//
// Reads numbers: a tolerance, a seed, whether to use a formula, the rows, the
// columns, the design, the responses, the center and the radii. Prints the
// seconds, and then each log mass.

#include <iostream>
#include <iterator>

#include "absl/strings/str_format.h"
#include "bench/timing.h"
#include "core/testing/posteriors.h"
#include "localmass/core/ball_mass.h"

namespace localmass::bench {
namespace {

core::Values Read(int64_t count) {
  core::Values values(count);
  for (double& value : values) std::cin >> value;
  return values;
}

void Run() {
  core::Context context;
  bool as_formula = false;
  core::Regression regression{.family = core::Regression::kLogistic};
  core::Matrix& design = regression.design;
  std::cin >> context.relative_tolerance.emplace() >> context.seed >>
      as_formula >> design.rows >> design.columns;
  design.values = Read(design.rows * design.columns);
  regression.response = Read(design.rows);
  const core::Balls balls{Read(design.columns),
                          {std::istream_iterator<double>(std::cin), {}}};
  const core::Factor factor =
      as_formula ? core::Factor(core::AsFormula(regression)) : regression;
  core::BallMasses answer;
  const double seconds = SecondsEach(
      [&] {
        const core::Measure posterior =
            core::Posterior(*core::Normal({0}, {2}), {factor}, context).value();
        answer = core::ComputeBallMass(posterior, balls, context).value();
      },
      1);
  absl::PrintF("%g", seconds);
  for (const core::BallMass& ball : answer.masses)
    absl::PrintF(" %.12g", ball.log_mass.value);
  absl::PrintF("\n");
}

}  // namespace
}  // namespace localmass::bench

int main() { localmass::bench::Run(); }
