#include <cmath>
#include <cstdint>

#include "core/measure/structure.h"
#include "core/testing/expect.h"
#include "gtest/gtest.h"
#include "localmass/core/mass_index.h"

namespace localmass::core {
namespace {

Measure Correlated() {
  return GaussianFromCovariance({1, 2, 3},
                                {3, 3, {4, 1, 0.5, 1, 2, -0.3, 0.5, -0.3, 1}})
      .value();
}

TEST(MarginalTest, PicksParametersInTheGivenOrder) {
  const Measure slab = StudentT({3}, {1, 2, 3}, {4, 5, 6}).value();
  EXPECT_TRUE(AreIdentical(
      Marginal(SpikeAndSlab({0.1, 0.2, 0.3}, slab).value(), {2, 0}).value(),
      SpikeAndSlab({0.3, 0.1}, StudentT({3}, {3, 1}, {6, 4}).value()).value()));
}

TEST(MarginalTest, OfAGaussianHasThePartOfItsCovariance) {
  const Measure known =
      GaussianFromCovariance({3, 1}, {2, 2, {1, 0.5, 0.5, 4}}).value();
  EXPECT_NEAR(
      LogMassOf(Marginal(Correlated(), {2, 0}).value(), {0, 1}, 0.7).value,
      LogMassOf(known, {0, 1}, 0.7).value, 1e-12);
  EXPECT_NEAR(LogMassOf(Marginal(Correlated(), {1}).value(), {2}, 1).value,
              std::log(std::erf(0.5)), 1e-14);
}

TEST(MarginalTest, OfASingularGaussianKeepsItsRankAndItsFixedCoordinates) {
  const Measure flat =
      GaussianFromFactor({}, {4, 2, {1, 2, 2, 4, 0, 0, 1, -1}}).value();
  EXPECT_EQ(
      DeriveMassIndex(Marginal(flat, {0, 1}).value(), {})->exponent->value, 1);
  EXPECT_EQ(
      DeriveMassIndex(Marginal(flat, {3, 1}).value(), {})->exponent->value, 2);
  EXPECT_EQ(DeriveMassIndex(Marginal(flat, {2}).value(), {})->regime,
            Regime::kAtom);
  const Measure by_covariance =
      GaussianFromCovariance({}, {3, 3, {2, 0, 1, 0, 0, 0, 1, 0, 3}}).value();
  EXPECT_EQ(DeriveMassIndex(Marginal(by_covariance, {1}).value(), {})->regime,
            Regime::kAtom);
}

TEST(MarginalTest, OfAMixtureKeepsItsDependence) {
  const Measure mixture =
      Mixture({1, 3}, {Atom({0, 9, 0}).value(), Atom({1, 9, 1}).value()})
          .value();
  const Measure ends = Marginal(mixture, {0, 2}).value();
  EXPECT_NEAR(LogMassOf(ends, {1, 1}, 0.1).value, std::log(0.75), 1e-15);
  EXPECT_EQ(LogMassOf(ends, {0, 1}, 0.1).value, -kInf);
}

TEST(MarginalTest, InterleavesOnlyIndependentFactors) {
  const Measure product = Product({Atom({7, 8}).value(), Correlated()}).value();
  EXPECT_NEAR(
      LogMassOf(Marginal(product, {1, 4, 2, 0}).value(), {8, 0, 1, 7}, 0.7)
          .value,
      LogMassOf(Marginal(Correlated(), {2, 0}).value(), {0, 1}, 0.7).value,
      1e-12);
  EXPECT_TRUE(IsRefused(Marginal(product, {2, 0, 3}), "next to one another",
                        absl::StatusCode::kUnimplemented));
}

TEST(MarginalTest, OfDrawsIsAViewOfTheirColumns) {
  const Measure draws = Draws({2, 3, {1, 2, 3, 4, 5, 6}}).value();
  const Measure last = Marginal(Marginal(draws, {2, 0}).value(), {0}).value();
  EXPECT_EQ(ComputeBallMass(last, {{6}, {0.5}})->masses[0].draws_inside, 1);
}

TEST(MarginalTest, NeverCopiesOutAStretchedMeasure) {
  constexpr int64_t kHuge = int64_t{1} << 40;
  const Measure law = Laplace({}, {}).value();
  EXPECT_TRUE(AreIdentical(
      Marginal(WithDimension(law, kHuge).value(), {kHuge - 1}).value(), law));
}

TEST(MarginalTest, RefusesWhatItCannotServe) {
  EXPECT_TRUE(IsRefused(Marginal(Correlated(), {}), "coordinates is empty"));
  EXPECT_TRUE(IsRefused(Marginal(Correlated(), {0, 3}),
                        "coordinates[1] is 3; it must lie between 0 and 2"));
  EXPECT_TRUE(
      IsRefused(Marginal(Correlated(), {1, 0, 1}),
                "coordinates[2] is 1; it must differ from coordinates[0]"));
  EXPECT_TRUE(IsRefused(Marginal(Radial({0, 0}, 1).value(), {0}), "radial",
                        absl::StatusCode::kUnimplemented));
}

}  // namespace
}  // namespace localmass::core
