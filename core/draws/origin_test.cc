// What the kind of a sample's rows, their copies and their digits change.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/testing/expect.h"
#include "core/testing/sample_fixture.h"
#include "localmass/core/draws.h"
#include "localmass/core/mass_index.h"
#include "localmass/core/re_kl.h"

namespace localmass::core {
namespace {

using testing::Not;
using OriginTest = SampleTest;

BallMasses UnitBall(const Measure& draws, double center = 0) {
  return ComputeBallMass(draws, {{center}, {1}}).value();
}

double EffectiveDraws(const Measure& draws, double center = 0) {
  return UnitBall(draws, center).masses[0].effective_draws.value();
}

bool IsAtom(const Measure& draws, const std::vector<double>& center) {
  return DeriveMassIndex(draws, center).value().regime == Regime::kAtom;
}

TEST_F(OriginTest, TheOrderOfIndependentRowsDoesNotMatter) {
  Matrix values = Values({});
  const Measure given = *DrawsFrom({DrawsKind::kIndependent}, values);
  std::ranges::sort(values.values);
  const Measure sorted = *DrawsFrom({DrawsKind::kIndependent}, values);
  EXPECT_EQ(EffectiveDraws(sorted), 4000);
  EXPECT_EQ(DeriveMassIndex(sorted, {})->exponent.value().lower,
            DeriveMassIndex(given, {})->exponent.value().lower);
  EXPECT_LT(EffectiveDraws(*Draws(values)), 20);
  EXPECT_TRUE(IsRefused(DrawsFrom({.significant_digits = 0}, values),
                        "significant_digits is 0"));
}

// Resampling n rows from m points has the variance of 1 / (1 / m + 1 / n)
// draws.
TEST_F(OriginTest, CopiesKeepTheirWeightButAreWorthOneDraw) {
  for (const int64_t columns : {1, 3}) {
    for (const int digits : {6, 17}) {
      const Matrix values = WithDigits(
          Resample(Values({.rows = 400, .columns = columns}), 4000), digits);
      const Measure draws = *Draws(values);
      const BallMasses answer = UnitBall(*Marginal(draws, {0}));
      int64_t inside = 0;
      for (int64_t row = 0; row < values.rows; ++row)
        inside += std::abs(values.values[row * columns]) < 1 ? 1 : 0;
      EXPECT_EQ(answer.masses[0].draws_inside, inside);
      EXPECT_NEAR(std::exp(answer.masses[0].log_mass.value) * 4000, inside,
                  1e-8);
      EXPECT_NEAR(answer.masses[0].effective_draws.value(), 364, 130);
      EXPECT_THAT(answer.warnings, Warns("COPIED_ROWS"));
      EXPECT_FALSE(IsAtom(
          draws, {values.values.begin(), values.values.begin() + columns}));
    }
  }
}

TEST_F(OriginTest, AFewResampledPointsAreNoAtoms) {
  const Matrix values = WithDigits(Resample(Values({.rows = 4}), 1000), 6);
  for (const DrawsKind kind : {DrawsKind::kChains, DrawsKind::kResampled}) {
    const Measure draws = *DrawsFrom({kind}, values);
    EXPECT_FALSE(IsAtom(draws, {values.values[0]}));
    EXPECT_LT(EffectiveDraws(draws), 6);
  }
}

TEST_F(OriginTest, IdenticalChainsAreWorthOne) {
  const Transform whole = {1, [](const double* z) { return std::round(z[0]); }};
  for (const Transform& law : {Transform(), whole}) {
    const Matrix one = Values({.rows = 1000, .correlation = 0.5, .law = law});
    Matrix four{4000, 1};
    for (int chain = 0; chain < 4; ++chain)
      four.values.insert(four.values.end(), one.values.begin(),
                         one.values.end());
    EXPECT_NEAR(EffectiveDraws(AsChains(four)) / EffectiveDraws(*Draws(one)), 1,
                0.05);
  }
}

TEST_F(OriginTest, DiscreteValuesAndSpikesStayAtoms) {
  for (const double unit : {1.0, 0.1, 1.0 / 7, std::numbers::pi}) {
    const Measure draws =
        Of([&](const double* z) { return unit * std::round(z[0]); });
    EXPECT_TRUE(IsAtom(draws, {unit})) << unit;
    EXPECT_GT(EffectiveDraws(draws, 1), 2500) << unit;
  }
  for (const double place : {0.0, 0.5, 0.731058}) {
    const Transform law = {
        2, [&](const double* z) { return z[1] > 1 ? place : z[0]; }};
    const Measure draws = AsChains(WithDigits(Values({.law = law}), 6));
    EXPECT_TRUE(IsAtom(draws, {place})) << place;
    EXPECT_GT(EffectiveDraws(draws), 2500) << place;
  }
  const Transform spike = {2,
                           [](const double* z) { return z[1] > 0 ? 0 : z[0]; }};
  EXPECT_TRUE(IsAtom(Chains({.columns = 2, .law = spike}), {0, 0}));
  EXPECT_TRUE(
      IsAtom(*DrawsFrom({DrawsKind::kResampled},
                        Resample(Values({.rows = 200, .law = spike}), 1000)),
             {0}));
}

TEST_F(OriginTest, InterleavedChainsAreSeparated) {
  for (const int64_t chains : {2, 4, 50}) {
    const int64_t length = 10'000 / chains;
    const Matrix walkers =
        Values({.rows = 4 * length, .columns = chains, .correlation = 0.9});
    const Matrix flat{
        10'000, 1, {walkers.values.begin(), walkers.values.begin() + 10'000}};
    // The sign of such a chain has an autocorrelation time of 13.
    const BallMasses answer =
        ComputeBallMass(*Draws(flat), {{100}, {100}}).value();
    EXPECT_NEAR(answer.masses[0].effective_draws.value(), 770, 330) << chains;
    EXPECT_THAT(answer.warnings, Warns("INTERLEAVED_CHAINS"));
  }
  // Slow chains that lie apart also have peaks at shorter lags.
  for (int round = 0; round < 5; ++round) {
    const Matrix walkers =
        Values({.rows = 800, .columns = 160, .correlation = 0.99});
    const Matrix flat = {
        6400, 5, {walkers.values.begin(), walkers.values.begin() + 32'000}};
    EXPECT_THAT(UnitBall(*Draws(flat)).warnings,
                testing::Contains(testing::Field(
                    &Warning::message, testing::HasSubstr("as 32 chains"))));
  }
  for (const double correlation : {0.0, 0.99, -0.6}) {
    EXPECT_THAT(
        UnitBall(Chains({.rows = 20'000, .correlation = correlation})).warnings,
        Not(Warns("INTERLEAVED_CHAINS")));
  }
}

TEST_F(OriginTest, RoundingMakesNoAtomAndStillGivesADensityRatio) {
  for (const double center : {500.0, 1000.0, 250'000.0}) {
    const double scale = center < 1e5 ? 0.05 : 10;
    const Transform law = {
        1, [&](const double* z) { return center + scale * z[0]; }};
    const Measure draws = AsChains(WithDigits(Values({.law = law}), 6));
    EXPECT_FALSE(IsAtom(draws, {center}));
    const ReKlBounds answer = ComputeReKlBounds(*Normal({center}, {3 * scale}),
                                                draws, {{center}, {scale}})
                                  .value();
    EXPECT_NEAR(answer.log_density_ratio.value().value, std::log(3), 0.15);
    EXPECT_THAT(answer.warnings, Not(Warns("BELOW_RESOLUTION")));

    const BallMasses fine = ComputeBallMass(draws, {{center}, {1e-6}}).value();
    EXPECT_THAT(fine.warnings, Warns("BELOW_RESOLUTION"));
    EXPECT_EQ(fine.masses[0].log_mass.lower, -kInf);
  }
  // Significant digits resolve any ball at 0.
  EXPECT_THAT(ComputeBallMass(AsChains(WithDigits(Values({}), 6)), {{}, {1e-9}})
                  ->warnings,
              Not(Warns("BELOW_RESOLUTION")));
}

TEST_F(OriginTest, FixedDecimalsMakeNoAtomOfAPole) {
  const auto rounded = [](double x) { return std::round(1e4 * x) / 1e4; };
  EXPECT_FALSE(IsAtom(
      Of([&](const double* z) { return rounded(std::pow(std::abs(z[0]), 5)); }),
      {0}));
  EXPECT_TRUE(IsAtom(
      Of([&](const double* z) { return z[1] > 1 ? 0 : rounded(z[0]); }, 2),
      {0}));
}

TEST_F(OriginTest, SinglePrecisionAndDeclaredDigitsAreRoundingToo) {
  const Measure single = Of(
      [](const double* z) { return static_cast<float>(1000 + z[0] / 3000); });
  EXPECT_FALSE(IsAtom(single, {1000}));
  const Matrix two = WithDigits(
      Values({.law = {1, [](const double* z) { return 50 + 2 * z[0]; }}}), 2);
  EXPECT_TRUE(IsAtom(*Draws(two), {51}));
  EXPECT_FALSE(IsAtom(*DrawsFrom({.significant_digits = 2}, two), {51}));
}

}  // namespace
}  // namespace localmass::core
