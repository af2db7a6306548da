#include "localmass/core/coordinate_masses.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <random>
#include <vector>

#include "core/measure/node.h"
#include "hwy/targets.h"
#include "localmass/core/thread_pool.h"

namespace localmass::core {
namespace {

using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;

CoordinateMasses MassesOf(const Measure& measure,
                          const CoordinateBalls& balls) {
  absl::StatusOr<CoordinateMasses> found =
      ComputeCoordinateMasses(measure, balls);
  EXPECT_TRUE(found.ok()) << found.status();
  return found.value_or(CoordinateMasses());
}

// Each mass must be that of the coordinate's marginal, which other code works
// out.
void ExpectMassesOfMarginals(const Measure& measure,
                             const CoordinateBalls& balls) {
  const CoordinateMasses found = MassesOf(measure, balls);
  ASSERT_EQ(found.log_masses.size(), measure.dimension() * balls.radii.size());
  size_t at = 0;
  for (int64_t i = 0; i < measure.dimension(); ++i) {
    const auto own = ComputeBallMass(
        *Marginal(measure, {i}), {{Broadcast(balls.center)[i]}, balls.radii});
    ASSERT_TRUE(own.ok()) << own.status();
    for (const BallMass& ball : own->masses) {
      const double x = found.log_masses[at++];
      if (x == ball.log_mass.value) continue;
      const double error = found.log_error.value_or(0) * std::max(1.0, -x);
      ASSERT_LE(x - error, ball.log_mass.upper) << i << " at " << ball.radius;
      ASSERT_GE(x + error, ball.log_mass.lower) << i << " at " << ball.radius;
      // Next to mass 1, the complement must be right too.
      ASSERT_NEAR(x, ball.log_mass.value, 1e-300 - 1e-11 * x)
          << i << " at " << ball.radius;
    }
  }
}

Values LogUniform(int count, double least, double most, std::mt19937& random) {
  std::uniform_real_distribution<double> logs(std::log(least), std::log(most));
  Values values(count);
  for (double& value : values) value = std::exp(logs(random));
  return values;
}

TEST(CoordinateMasses, MatchesMpmathWhereDoublesUnderflowOrCancel) {
  struct Case {
    double loc, scale, center, radius, log_mass;
  };
  // From mpmath's erfc at 700 digits.
  for (const Case& c :
       std::vector<Case>{{0, 1, 0, 1, -0.38171514630212605},
                         {0.3, 0.1, 0, 0.01, -7.015106566950983},
                         {1, 0.001, 0, 0.01, -490057.81664449663},
                         {-5, 1e-06, 0, 0.001, -12495000500016.346},
                         {0.2, 1, 0, 1e-200, -460.76280995145385},
                         {0, 0.001, 0, 0.02, -5.5072482372124675e-89},
                         {0.1, 1e-17, 0.3, 0.2, -0.0027591601574739016},
                         {0.001, 0.05, 0, 0.003, -3.040001685536416},
                         {40, 1, 0, 0.0016, -806.6628608557965},
                         {3, 1e-120, 0, 1, -2e+240},
                         {0.5, 10000000000.0, 0, 1e-290, -691.0013192508584}}) {
    const CoordinateMasses found =
        MassesOf(*Normal({c.loc}, {c.scale}), {{c.center}, {c.radius}});
    EXPECT_NEAR(found.log_masses.at(0), c.log_mass, -1e-13 * c.log_mass)
        << c.loc;
  }
}

TEST(CoordinateMasses, NormalsMatchTheirMarginalsOnEveryInstructionSet) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): tests must repeat.
  std::mt19937 random(1);
  const Measure normals = *Normal(LogUniform(601, 1e-4, 10, random),
                                  LogUniform(601, 1e-4, 10, random));
  const CoordinateBalls balls = {LogUniform(601, 1e-6, 0.1, random),
                                 {1e-30, 1e-3, 0.05, 2, kInfinity}};
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    ExpectMassesOfMarginals(normals, balls);
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(CoordinateMasses, EveryKindMatchesItsMarginals) {
  const Values locs = {0, 0.5, -0.05, 0.1};
  const Values scales = {1, 0.01, 0.2, 3};
  const Measure pruned =
      *MeasureOfFamily(kNormalOrAtomFamily, {locs, {0, 0, 0.2, 0}});
  const Measure spiked =
      *SpikeAndSlab({0, 1, 0.3, 0.999}, *Normal(locs, scales));
  const Measure correlated =
      *GaussianFromCovariance({1, 0}, {2, 2, {1, 0.9, 0.9, 2}});
  for (const Measure& measure :
       {pruned, spiked, correlated, *SpikeAndSlab({0.2}, pruned),
        *SpikeAndSlab({0.2, 0.7}, *Normal({1}, {2})),
        *SpikeAndSlab({0.2, 0.7}, *Cauchy({1}, {2})), *Laplace(locs, scales),
        *HardConcrete(locs, scales), *Mixture({1, 3}, {spiked, pruned}),
        *WithDimension(*Normal({0}, {1}), 3),
        *Product(
            {correlated, *WithDimension(*Normal({1}, {1}), 520), spiked})}) {
    for (const double center : {0.0, 0.1, 0.4})
      ExpectMassesOfMarginals(measure, {{center}, {0.1, 1e-5, 3, kInfinity}});
  }
}

TEST(CoordinateMasses, WarnsWhereRoundingPlacesAnAtom) {
  const Measure atoms = *MeasureOfFamily(kNormalOrAtomFamily, {{0.3, 5}, {0}});
  EXPECT_THAT(MassesOf(atoms, {{0.1}, {0.2}}).warnings,
              ElementsAre(Field(&Warning::code, "MASS_ON_BOUNDARY")));
}

TEST(CoordinateMasses, GroupsAreRowsOrColumns) {
  // A standard normal pair has the mass 1 - exp(-r^2 / 2) within r.
  const auto pair = [](double scale) {
    return std::log(-std::expm1(-0.5 / (scale * scale)));
  };
  const auto near = [](double x) { return testing::DoubleNear(x, 1e-12); };
  const double bias = std::log(std::erf(std::sqrt(0.5)));
  CoordinateBalls balls = {
      .radii = {1}, .group_axis = 0, .variables = {{"w", {3, 2}}, {"b", {}}}};
  EXPECT_THAT(
      MassesOf(*Normal({}, {1, 1, 2, 2, 3, 3, 1}), balls).log_masses,
      ElementsAre(near(pair(1)), near(pair(2)), near(pair(3)), near(bias)));
  balls.variables[0].shape = {2, 3};
  for (const int axis : {1, -1}) {
    balls.group_axis = axis;
    EXPECT_THAT(
        MassesOf(*Normal({}, {1, 2, 3, 1, 2, 3, 1}), balls).log_masses,
        ElementsAre(near(pair(1)), near(pair(2)), near(pair(3)), near(bias)));
  }
  balls.norm = Norm::kMaximum;
  balls.center = {5, 0, 0, 5, 0, 0, 0};
  EXPECT_NEAR(
      MassesOf(*Normal({5, 0, 0, 5, 0, 0, 0}, {1}), balls).log_masses.at(0),
      2 * bias, 1e-12);
}

TEST(CoordinateMasses, DrawsAreCountedWithIntervals) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): tests must repeat.
  std::mt19937 random(2);
  Matrix values = {400, 3, LogUniform(1200, 0.01, 1, random)};
  std::vector<int64_t> inside(3);
  for (size_t i = 0; i < values.values.size(); ++i)
    inside[i % 3] += values.values[i] < 0.1 ? 1 : 0;
  const Measure draws = *Draws(values);
  const CoordinateMasses found = MassesOf(draws, {.radii = {0.1}});
  EXPECT_EQ(found.draws_inside, inside);
  EXPECT_FALSE(found.log_error.has_value());
  const Estimate own = ComputeBallMass(*Marginal(draws, {2}), {.radii = {0.1}})
                           ->masses[0]
                           .log_mass;
  EXPECT_EQ(found.lower.at(2), own.lower);
  EXPECT_EQ(found.upper.at(2), own.upper);
  const CoordinateMasses empty = MassesOf(draws, {.radii = {1e-3}});
  EXPECT_GT(empty.upper.at(0), std::log(1e-3));
  EXPECT_THAT(empty.warnings,
              testing::Contains(Field(&Warning::code, "EMPTY_BALL")));
}

TEST(CoordinateMasses, RefusesBadBallsAndTooMuchWork) {
  const Measure normals = *WithDimension(*Normal({}, {}), 4);
  const auto refusal = [&](const CoordinateBalls& balls,
                           const Context& context = {}) {
    return std::string(
        ComputeCoordinateMasses(normals, balls, context).status().message());
  };
  EXPECT_THAT(refusal({}), HasSubstr("radii is empty"));
  EXPECT_THAT(refusal({.radii = {1, -1}}), HasSubstr("radii[1]"));
  EXPECT_THAT(refusal({{1, 2}, {1}}), HasSubstr("center"));
  EXPECT_THAT(refusal({.radii = {1}, .group_axis = 0}),
              HasSubstr("group_axis"));
  EXPECT_THAT(
      refusal({.radii = {1}, .group_axis = 0, .variables = {{"w", {3}}}}),
      HasSubstr("must cover"));
  EXPECT_THAT(refusal({{1e200}, {1}}), HasSubstr("the limit"));
  EXPECT_THAT(refusal({.radii = {1}}, {.max_evaluations = 2}),
              HasSubstr("max_evaluations"));
  EXPECT_FALSE(
      ComputeCoordinateMasses(*WithDimension(*Normal({}, {}), 1'000'000'000),
                              {.radii = {1}})
          .ok());
}

}  // namespace
}  // namespace localmass::core
