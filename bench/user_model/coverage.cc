// The errors of a user's model's masses, how often their intervals hold, and
// how often an audit against it keeps exact draws.
#include <cmath>
#include <numbers>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "core/testing/user_models.h"
#include "localmass/core/audit.h"

namespace localmass::bench {
namespace {

using core::CoordinateOf;
using core::EightSchools;
using core::Measure;
using core::NormalAbove;
using core::UserModel;

constexpr int kSeeds = 100;

// `select` makes the measure on the line.
void StudyMass(const char* name, UserModel model, Measure (*select)(UserModel),
               double center, double radius, double truth) {
  double gradients = 0;
  model.evaluate = [&gradients, evaluate = model.evaluate](
                       auto points, auto logs, auto slopes) {
    gradients += static_cast<double>(logs.size());
    return evaluate(points, logs, slopes);
  };
  const Measure measure = select(model);
  int answered = 0;
  int covered = 0;
  double squares = 0;
  for (uint64_t seed = 0; seed < kSeeds; ++seed) {
    const core::BallMass ball =
        core::ComputeBallMass(measure, {{center}, {radius}}, {.seed = seed})
            .value()
            .masses[0];
    if (ball.undetermined) continue;
    const auto [value, lower, upper] = ball.log_mass;
    ++answered;
    covered += lower <= std::log(truth) && std::log(truth) <= upper ? 1 : 0;
    squares += std::pow(value - std::log(truth), 2);
  }
  absl::PrintF("| %s | %.2g | %d | %d | %.4f | %.0f,000 |\n", name, truth,
               answered, covered, std::sqrt(squares / answered),
               gradients / kSeeds / 1000);
}

void StudyMasses() {
  absl::PrintF(
      "| Model and question | Mass | Answered | Covered | RMS error | "
      "Gradients |\n|---|---|---|---|---|---|\n");
  const auto first = [](UserModel model) {
    return CoordinateOf(std::move(model));
  };
  const auto second = [](UserModel model) {
    return CoordinateOf(std::move(model), 1);
  };
  const auto difference = [](UserModel model) {
    const Measure pair =
        core::Marginal(core::FromLogDensity(std::move(model)).value(), {0, 1})
            .value();
    return core::Contrast(pair, {1, -1}).value();
  };
  UserModel schools = EightSchools::Model();
  schools.start = EightSchools::MeanFieldDraws(1);
  StudyMass("Eight schools, tau < 0.5", schools, first, 0, 0.5,
            EightSchools::TauBelow(0.5));
  StudyMass("Eight schools, tau < 1e-4", schools, first, 0, 1e-4,
            EightSchools::TauBelow(1e-4));
  StudyMass("Eight schools, mu < 0, from corrected draws", schools, second,
            -100, 100, EightSchools::MuBelow(0));
  StudyMass("Neal's funnel in 30 dimensions, 7 sd down", core::NealsFunnel(30),
            first, -121, 100, NormalAbove(7));
  StudyMass("20 correlated normals, a contrast 8 sd out",
            core::Autoregression(20, 0.875), difference, 104, 100,
            NormalAbove(8));
  // Far out, the tail of t with 3 degrees of freedom is 2 sqrt(3) / (pi x^3).
  StudyMass("Student's t in 10 dimensions, x > 10,000", core::MultivariateT(10),
            first, 1e9, 1e9 - 1e4,
            2 * std::numbers::sqrt3 / std::numbers::pi / 1e12);
}

void StudyExactDraws() {
  constexpr int kDimension = 10;
  const Measure funnel =
      core::FromLogDensity(core::NealsFunnel(kDimension)).value();
  int kept = 0;
  int inconclusive = 0;
  for (uint64_t seed = 0; seed < kSeeds; ++seed) {
    core::Matrix rows =
        core::MeanFieldRows(core::Values(kDimension, 0),
                            core::Values(kDimension, 1), 2000, seed + kSeeds);
    for (size_t first = 0; first < rows.values.size(); first += kDimension) {
      rows.values[first] *= 3;
      for (size_t j = 1; j < kDimension; ++j)
        rows.values[first + j] *= std::exp(rows.values[first] / 2);
    }
    const core::Verdict verdict =
        core::AuditCoordinates(funnel, core::Draws(rows).value(), {},
                               {.seed = seed})
            .value()
            .verdict;
    kept += verdict == core::Verdict::kKept ? 1 : 0;
    inconclusive += verdict == core::Verdict::kInconclusive ? 1 : 0;
  }
  absl::PrintF(
      "\nAudits of 2,000 exact draws of Neal's funnel: %d kept, %d "
      "inconclusive, %d false.\n",
      kept, inconclusive, kSeeds - kept - inconclusive);
}

}  // namespace
}  // namespace localmass::bench

int main() {
  localmass::bench::StudyMasses();
  localmass::bench::StudyExactDraws();
}
