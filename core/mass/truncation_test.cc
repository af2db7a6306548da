// Truncations, independent copies, and the families with an edge at 0. The long
// constants are mpmath's.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "core/testing/cases.h"
#include "core/testing/expect.h"
#include "gtest/gtest.h"
#include "localmass/core/coordinate_masses.h"
#include "localmass/core/derived.h"
#include "localmass/core/mass_index.h"
#include "localmass/core/posterior.h"
#include "localmass/core/re_kl.h"

namespace localmass::core {
namespace {

void ExpectLogMassAt(const Measure& measure, const Values& center,
                     double radius, double right) {
  const Estimate mass = LogMassOf(measure, center, radius, Norm::kMaximum);
  const double size = std::max(1.0, 1e-4 * std::abs(right));
  EXPECT_NEAR(mass.value, right, 1e-10 * size);
  EXPECT_NEAR(mass.value, right, mass.upper - mass.lower + 1e-15 * size);
}

double StandardNormalWithin(double radius) {
  return std::erf(radius / std::numbers::sqrt2);
}

Measure WideOrNarrow() {
  return Mixture({}, {*Normal({}, {1}), *Normal({}, {0.0025})}).value();
}

double WideOrNarrowWithin(double radius) {
  return (StandardNormalWithin(radius) +
          StandardNormalWithin(radius / 0.0025)) /
         2;
}

template <typename Answer>
bool WarnsOfSharedComponent(const absl::StatusOr<Answer>& answer) {
  return std::ranges::count(answer.value().warnings, "SHARED_COMPONENT",
                            &Warning::code) > 0;
}

TEST(TruncationTest, KeepsItsDigitsFortyDeviationsOut) {
  const Measure above = Truncated(*Normal({}, {}), {40}, {}).value();
  ExpectLogMassAt(above, {40}, 0x1p-7, -1.314720466506988);
  ExpectLogMassAt(above, {40}, 1e-200, -456.82751511826);
  ExpectLogMassAt(above, {45}, 1, -168.09520201698285);
  const Measure below = Truncated(*Normal({}, {}), {}, {-40}).value();
  ExpectLogMassAt(below, {-45}, 1, -168.09520201698285);
}

TEST(TruncationTest, KeepsItsDigitsBetweenNearEnds) {
  const Measure narrow = Truncated(*Normal({}, {}), {3}, {3 + 0x1p-40}).value();
  ExpectLogMassAt(narrow, {3}, 0x1p-42, -1.3862943611188674);
  EXPECT_EQ(LogMassOf(narrow, {3}, 0x1p-39).value, 0);
}

TEST(TruncationTest, KeepsAnEdgeThatLiesBetweenTwoDoubles) {
  // Half of the radial law is kept, nearly all of it next to its rim.
  const Measure whole =
      Mixture({}, {*Radial({0.43}, 193, 0, 2.65e-6), *Atom({-1})}).value();
  ExpectLogMassAt(*Truncated(whole, {}, {0.43}), {-1}, 0.5, std::log(2.0 / 3));
}

TEST(TruncationTest, KeepsAtomsAtItsEndsAndDropsThoseBeyond) {
  const Measure whole = ParseMeasure(
      R"(["mixture", [1, 2, 4], [["atom", 0], ["atom", 3], ["uniform", -1, 1]]])");
  ExpectLogMassAt(*Truncated(whole, {0}, {2}), {0}, 0.5, std::log(2.0 / 3));
  ExpectLogMassAt(*Truncated(whole, {2}, {3}), {3}, 1e-9, 0);
}

TEST(TruncationTest, TakesEndsAndLawsByCoordinate) {
  const Measure laws =
      Product({*Exponential({2}), *Uniform({0, 0}, {4, 8})}).value();
  const Measure cut = Truncated(laws, {1, 0.5, 1}, {}).value();
  const Values each = {-std::expm1(-1), 1 / 3.5, 0.5 / 7};
  ExpectLogMassAt(cut, {1}, 0.5, std::log(each[0] * each[1] * each[2]));
  ExpectLogMassAt(*Marginal(cut, {2, 0}), {1}, 0.5,
                  std::log(each[0] * each[2]));
  ExpectLogMassAt(*Pooled(cut), {1}, 0.5,
                  std::log((each[0] + each[1] + each[2]) / 3));
  const Values masses =
      ComputeCoordinateMasses(cut, {.center = {1}, .radii = {0.5}})
          .value()
          .log_masses;
  for (int i = 0; i < 3; ++i) EXPECT_NEAR(masses[i], std::log(each[i]), 1e-12);
  // A law on the line serves each pair of ends.
  ExpectLogMassAt(*Truncated(*Uniform({0}, {8}), {0}, {2, 4}), {0}, 1,
                  -std::log(8));
}

TEST(TruncationTest, GivesTheOrthantItsShareOfAEuclideanBall) {
  const Measure half = WithDimension(*HalfNormal({}), 2).value();
  const Measure cut =
      WithDimension(*Truncated(*Normal({}, {}), {}, {0}), 2).value();
  for (const Measure& measure : {half, cut})
    EXPECT_NEAR(LogMassOf(measure, {}, 1).value, std::log(-std::expm1(-0.5)),
                1e-5);
}

TEST(TruncationTest, HasTheIndexOfTheWholeLawUpToItsEnds) {
  const Measure cut = Truncated(*Gamma({0.5}, {1}), {0}, {2}).value();
  const auto exponent_at = [&](double x) {
    return DeriveMassIndex(cut, {x}).value().exponent.value().value;
  };
  EXPECT_EQ(exponent_at(0), 0.5);
  EXPECT_EQ(exponent_at(1), 1);
  EXPECT_EQ(exponent_at(2), 1);
  EXPECT_EQ(DeriveMassIndex(cut, {2.5}).value().regime, Regime::kHole);
}

TEST(TruncationTest, DiffersFromTheWholeLawByAConstantRatio) {
  const ReKlBounds bounds =
      ComputeReKlBounds(*Normal({}, {}), *HalfNormal({}), {{1}, {0.5}}).value();
  // The ratio is 2, and the default alpha of 1/2 costs (1 - sqrt(2))^2 for it.
  EXPECT_NEAR(bounds.approximation_to_target_limit.value(),
              3 - 2 * std::numbers::sqrt2, 1e-12);
}

TEST(TruncationTest, CutsAPosteriorOnTheLine) {
  // This posterior is normal(1, 1 / sqrt(2)).
  const Measure posterior =
      Posterior(*Normal({}, {}),
                {Regression{.design = {1, 1, {1}}, .response = {2}}})
          .value();
  ExpectLogMassAt(*Truncated(posterior, {1}, {}), {1}, 0.5,
                  std::log(std::erf(0.5)));
}

TEST(TruncationTest, RefusesWhatItCannotCut) {
  const Measure unit = Uniform({0}, {1}).value();
  EXPECT_TRUE(IsRefused(Truncated(unit, {1}, {2}), "no mass between 1 and 2"));
  EXPECT_TRUE(IsRefused(Truncated(unit, {0, 3}, {}), "in coordinate 1"));
  EXPECT_TRUE(IsRefused(Truncated(unit, {1}, {0}), "upper[0] is 0"));
  EXPECT_TRUE(IsRefused(Truncated(unit, {kInf}, {}), "must exceed lower"));
  EXPECT_TRUE(
      IsRefused(Truncated(unit, {std::nan("")}, {}), "lower[0] is NaN"));
  EXPECT_TRUE(IsRefused(Truncated(unit, {0, 0}, {1, 1, 1}), "lower has 2"));
  EXPECT_TRUE(
      IsRefused(Truncated(*Normal({}, {}), {1e6}, {}), "too little mass"));
  EXPECT_TRUE(IsRefused(Truncated(*WithDimension(WideOrNarrow(), 2), {0}, {}),
                        "depend on one another"));
  EXPECT_TRUE(IsRefused(Truncated(*Draws({4, 1, {1, 2, 3, 4}}), {0}, {}),
                        "given as draws", absl::StatusCode::kUnimplemented));
  EXPECT_TRUE(IsRefused(Independent(*Normal({0, 1}, {})), "law on the line"));
}

TEST(InverseGammaTest, KeepsItsDigitsInBothFarTails) {
  const Measure law = InverseGamma({2}, {2.5}).value();
  ExpectLogMassAt(law, {0}, 1e-6, -2499985.2681983104);
  ExpectLogMassAt(law, {2e200}, 1e200, -920.0123859500862);
  EXPECT_EQ(DeriveMassIndex(law, {0}).value().regime, Regime::kSuperPolynomial);
}

TEST(PositivePriorTest, GivesAPosteriorInThePlane) {
  const Measure prior =
      Product({*HalfCauchy({}), *InverseGamma({2}, {1})}).value();
  const Measure posterior =
      Posterior(prior,
                {Regression{.design = {1, 2, {1, 1}}, .response = {1.5}}})
          .value();
  EXPECT_NEAR(LogMassOf(posterior, {0.5}, 0.25, Norm::kMaximum).value,
              -1.614020, 0.02);
  EXPECT_EQ(LogMassOf(posterior, {-1, 1}, 0.5).value, -kInf);
}

TEST(IndependentTest, GivesEachCoordinateItsOwnComponent) {
  const Measure each = WithDimension(*Independent(WideOrNarrow()), 10).value();
  const double one = std::log(WideOrNarrowWithin(0.01));
  ExpectLogMassAt(each, {}, 0.01, 10 * one);
  ExpectLogMassAt(*Marginal(each, {7, 2}), {}, 0.01, 2 * one);
  ExpectLogMassAt(*Pooled(each), {}, 0.01, one);
  EXPECT_FALSE(
      WarnsOfSharedComponent(ComputeBallMass(each, {{}, {1}, Norm::kMaximum})));
}

TEST(IndependentTest, IsAConjugatePriorAsAProductIs) {
  const auto mass_under = [](const Measure& prior) {
    const Regression data{.design = {1, 2, {1, 2}}, .response = {3}};
    return LogMassOf(Posterior(prior, {data}).value(), {}, 0.1).value;
  };
  EXPECT_NEAR(mass_under(*Independent(WideOrNarrow())),
              mass_under(*Product({WideOrNarrow(), WideOrNarrow()})), 1e-10);
}

TEST(SharedComponentTest, IsWarnedOfWhereCoordinatesAreReadTogether) {
  const Measure shared = WithDimension(WideOrNarrow(), 3).value();
  const Regression data{.design = {1, 3, {1, 2, 3}}, .response = {3}};
  const Measure posterior = Posterior(WideOrNarrow(), {data}).value();
  for (const Measure& measure :
       {shared, *Marginal(shared, {0, 2}), posterior, *Marginal(posterior, {0}),
        *Derive(shared, {}, {{"sum", "w[0] + w[1]"}})}) {
    EXPECT_TRUE(WarnsOfSharedComponent(ComputeBallMass(measure, {{}, {1}})));
  }
}

TEST(SharedComponentTest, IsNotWarnedOfWhereItMakesNoDifference) {
  const Measure shared = WithDimension(WideOrNarrow(), 3).value();
  const Measure unit = Normal({}, {}).value();
  for (const Measure& measure :
       {WideOrNarrow(), *Marginal(shared, {1}), *Pooled(shared),
        *WithDimension(*Mixture({}, {unit, unit}), 3),
        *Mixture({}, {*Normal({0, 1}, {}), *Normal({1, 0}, {})})}) {
    EXPECT_FALSE(WarnsOfSharedComponent(ComputeBallMass(measure, {{}, {1}})));
  }
  EXPECT_FALSE(
      WarnsOfSharedComponent(ComputeCoordinateMasses(shared, {.radii = {1}})));
}

}  // namespace
}  // namespace localmass::core
