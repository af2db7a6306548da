// A low-rank Gaussian's curve of 24 radii beside that of a diagonal one, and
// its gap from the dense method.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <string>

#include "bench/rows.h"
#include "bench/timing.h"
#include "core/testing/low_rank.h"
#include "localmass/core/ball_mass.h"

namespace localmass::bench {
namespace {

constexpr int64_t kColumns = 20;
constexpr int kRadii = 24;

struct Form {
  std::string name;
  bool is_precision = false;
  bool has_middle = false;

  core::LowRank MatrixIn(int64_t dimension) const {
    core::LowRank matrix = core::RandomLowRank(dimension, kColumns, 1);
    if (has_middle) matrix.middle = core::IndefiniteMiddle(dimension, kColumns);
    return matrix;
  }

  core::Measure Of(const core::Values& mean,
                   const core::LowRank& matrix) const {
    return (is_precision ? core::GaussianFromLowRankPrecision(mean, matrix)
                         : core::GaussianFromLowRankCovariance(mean, matrix))
        .value();
  }
};

core::Balls AutomaticBalls(const core::Measure& measure) {
  const core::BallMasses curve =
      core::ComputeBallMass(measure, {.automatic_radii = kRadii}).value();
  core::Balls balls;
  for (const core::BallMass& ball : curve.masses)
    balls.radii.push_back(ball.radius);
  return balls;
}

// The largest gap in a log mass, relative to the larger of 1 and its size.
double GapFromDense(const Form& form) {
  constexpr int64_t kDimension = 500;
  const core::LowRank matrix = form.MatrixIn(kDimension);
  const core::Values mean = core::NormalValues(kDimension, 1, 2);
  const auto dense_of = form.is_precision ? core::GaussianFromPrecision
                                          : core::GaussianFromCovariance;
  const core::Measure low_rank = form.Of(mean, matrix);
  const core::Measure dense = dense_of(mean, DenseMatrixOf(matrix), {}).value();
  const core::Balls balls = AutomaticBalls(low_rank);
  const core::BallMasses found = core::ComputeBallMass(low_rank, balls).value();
  const core::BallMasses right = core::ComputeBallMass(dense, balls).value();
  double gap = 0;
  for (int k = 0; k < kRadii; ++k) {
    const double log = right.masses[k].log_mass.value;
    gap = std::max(gap, std::abs(found.masses[k].log_mass.value - log) /
                            std::max(1.0, -log));
  }
  return gap;
}

// Each time includes making the measure.
void Compare(const Form& form, int64_t dimension) {
  const core::LowRank matrix = form.MatrixIn(dimension);
  const core::Values mean = core::NormalValues(dimension, 1, 2);
  core::Values scales = matrix.diagonal;
  for (double& scale : scales)
    scale = std::pow(scale, form.is_precision ? -0.5 : 0.5);
  const core::Balls balls = AutomaticBalls(form.Of(mean, matrix));
  const auto seconds = [&](const std::function<core::Measure()>& make) {
    return LeastSeconds([&] { core::ComputeBallMass(make(), balls).value(); },
                        3);
  };
  const double low_rank = seconds([&] { return form.Of(mean, matrix); });
  const double diagonal =
      seconds([&] { return core::Normal(mean, scales).value(); });
  PrintRow("low_rank", form.name, Count(dimension), Seconds(low_rank),
           Seconds(diagonal), Ratio(low_rank / diagonal),
           Error(GapFromDense(form)));
}

}  // namespace
}  // namespace localmass::bench

int main() {
  using localmass::bench::Compare;
  Compare({.name = "Covariance"}, 100'000);
  Compare({.name = "Covariance, indefinite middle", .has_middle = true},
          100'000);
  Compare({.name = "Precision", .is_precision = true}, 100'000);
  Compare({.name = "Covariance"}, 1'000'000);
}
