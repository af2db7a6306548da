// Each rate is checked on a few seeds here, and measured by
// bench-bayes-factor-coverage.

#include "core/null_draws/null_draws.h"

#include <cmath>
#include <numbers>
#include <random>
#include <vector>

#include "absl/strings/match.h"
#include "core/testing/chains.h"
#include "core/testing/sample_fixture.h"
#include "gmock/gmock.h"
#include "localmass/core/draws.h"

namespace localmass::core {
namespace {

double LogNormalAt(double x) { return -x * x / 2 - kLogSqrt2Pi; }

// An estimate whose interval holds the truth, and is at most so wide each way.
MATCHER_P2(EstimatesWeight, truth, half_width, "") {
  *result_listener << arg.log_lower << " to " << arg.log_upper << " "
                   << arg.reason;
  return arg.log_value && arg.log_lower <= truth && truth <= arg.log_upper &&
         arg.log_upper - arg.log_lower <= 2 * half_width &&
         !arg.assumes_one_mode && arg.reason.empty();
}

// Only an upper bound, which lies between the truth and `most`.
MATCHER_P2(BoundsWeight, truth, most, "") {
  *result_listener << arg.log_lower << " to " << arg.log_upper;
  return !arg.log_value && arg.log_lower == -kInfinity &&
         truth <= arg.log_upper && arg.log_upper <= most &&
         absl::StrContains(arg.reason, "the model itself");
}

class NullDrawsTest : public SampleTest {
 protected:
  NullWeight Weigh(const Measure& draws, double center, double radius = 0) {
    return NullWeightOfDraws(draws, center, radius, work_).value();
  }

  Context context_;
  Work work_{context_};
};

TEST_F(NullDrawsTest, GivesTheDensityWithinReach) {
  const Measure normal = Chains({});
  EXPECT_THAT(Weigh(normal, 0), EstimatesWeight(LogNormalAt(0), 0.15));
  EXPECT_THAT(Weigh(normal, -1), EstimatesWeight(LogNormalAt(1), 0.2));
  EXPECT_THAT(Weigh(normal, 2.5), EstimatesWeight(LogNormalAt(2.5), 0.7));
  EXPECT_EQ(Weigh(normal, 1).kind, NullWeight::Kind::kDensity);
  EXPECT_THAT(Weigh(normal, 1).warnings, testing::IsEmpty());
  const Measure tiny = Of([](const double* z) { return 1e-200 * z[0]; });
  EXPECT_THAT(Weigh(tiny, 1e-200),
              EstimatesWeight(LogNormalAt(1) + std::log(1e200), 0.2));
}

TEST_F(NullDrawsTest, WidensForSlowChains) {
  int held = 0;
  for (int run = 0; run < 40; ++run) {
    const NullWeight weight =
        Weigh(Chains({.rows = 1000, .correlation = 0.9}), 1);
    if (weight.log_lower <= LogNormalAt(1) &&
        LogNormalAt(1) <= weight.log_upper)
      ++held;
  }
  EXPECT_GE(held, 36);
}

TEST_F(NullDrawsTest, AllowsForAKink) {
  const Measure laplace =
      Of([](const double* z) { return z[0] * z[1] + z[2] * z[3]; }, 4);
  EXPECT_THAT(Weigh(laplace, 0), EstimatesWeight(std::log(0.5), 0.25));
}

TEST_F(NullDrawsTest, TakesTheLimitFromInsideAtAnEdge) {
  const double truth = LogNormalAt(0) + kLog2;
  Matrix half =
      Values({.law = {1, [](const double* z) { return std::abs(z[0]); }}});
  EXPECT_THAT(Weigh(AsChains(half), 0), EstimatesWeight(truth, 0.25));
  EXPECT_THAT(Weigh(AsChains(half), -0.1), BoundsWeight(-kInfinity, -4));
  for (double& x : half.values) x = -std::round(100 * x) / 100;
  EXPECT_THAT(Weigh(AsChains(half), 0), EstimatesWeight(truth, 0.25));
}

TEST_F(NullDrawsTest, GivesNoValueWhereTheDensityIsZeroOrInfinite) {
  EXPECT_THAT(Weigh(Chains({.law = GammaOfShapeTwo()}), 0),
              BoundsWeight(-kInfinity, -1.5));
  const NullWeight pole = Weigh(Chains({.law = UnitHorseshoe()}), 0);
  EXPECT_FALSE(pole.log_value);
  EXPECT_EQ(pole.log_upper, kInfinity);
  EXPECT_THAT(pole.reason, testing::HasSubstr("Test an interval"));
}

TEST_F(NullDrawsTest, BoundsAFarNull) {
  const Measure normal = Chains({});
  for (const double center : {-5.0, 5.0, 1e200}) {
    const NullWeight far = Weigh(normal, center);
    EXPECT_THAT(far, BoundsWeight(LogNormalAt(center), -6));
    EXPECT_TRUE(far.assumes_one_mode);
    EXPECT_THAT(far.warnings, testing::IsEmpty());
  }
  // Counts alone would bound these odds by about e^-7.
  const double log_width = std::log(2e-4);
  EXPECT_THAT(Weigh(normal, 5, 1e-4),
              BoundsWeight(LogNormalAt(5) + log_width, log_width - 6));
  const NullWeight counted = *CountedOddsOfDraws(normal, 5, 1e-4, work_);
  EXPECT_THAT(counted, BoundsWeight(-7.5, -6));
  EXPECT_FALSE(counted.assumes_one_mode);
}

TEST_F(NullDrawsTest, SaysWhereOneModeIsDoubtful) {
  const Measure two =
      Of([](const double* z) { return z[0] + (z[1] > 0 ? 6 : -6); }, 2);
  const NullWeight between = Weigh(two, 0);
  EXPECT_THAT(between, BoundsWeight(LogNormalAt(6), -5));
  EXPECT_THAT(between.warnings, Warns("SEVERAL_MODES"));
  EXPECT_THAT(between.reason, testing::HasSubstr("more than one mode"));

  Matrix stuck = Values({});
  for (int row = 0; row < 1000; ++row) stuck.values[row] += 6;
  const NullWeight far = Weigh(AsChains(stuck), -5);
  EXPECT_THAT(far.warnings, Warns("CHAINS_DISAGREE"));
  EXPECT_THAT(far.reason, testing::HasSubstr("chains disagree"));
}

TEST_F(NullDrawsTest, GivesTheOddsOfAnInterval) {
  const Measure normal = Chains({});
  const double inside = std::erf(1 / std::numbers::sqrt2);
  EXPECT_THAT(Weigh(normal, 0, 1),
              EstimatesWeight(std::log(inside / (1 - inside)), 0.1));
  // No draw is in so narrow a null, but the density around it is known.
  EXPECT_THAT(Weigh(normal, 1, 1e-7),
              EstimatesWeight(LogNormalAt(1) + std::log(2e-7), 0.2));
  const NullWeight all = Weigh(normal, 0, 10);
  EXPECT_EQ(all.kind, NullWeight::Kind::kOdds);
  EXPECT_FALSE(all.log_value);
  EXPECT_NEAR(all.log_lower, 6.5, 0.5);
  EXPECT_EQ(all.log_upper, kInfinity);
}

TEST_F(NullDrawsTest, TellsAnAtomFromASamplersRepeats) {
  const NullWeight atom =
      Weigh(Of([](const double* z) { return z[1] < 0 ? 0 : z[0]; }, 2), 0);
  EXPECT_EQ(atom.kind, NullWeight::Kind::kOdds);
  EXPECT_THAT(atom, EstimatesWeight(0.0, 0.1));

  // Each chain starts at the null, and stays four steps at every value.
  Matrix repeats = Values({});
  for (int row = 0; row < 4000; ++row)
    repeats.values[row] = row % 1000 < 4 ? 0 : repeats.values[row - row % 4];
  const NullWeight density = Weigh(AsChains(repeats), 0);
  EXPECT_EQ(density.kind, NullWeight::Kind::kDensity);
  EXPECT_THAT(density, EstimatesWeight(LogNormalAt(0), 0.3));

  const NullWeight unvisited =
      Weigh(Of([](const double* z) { return std::round(z[0]); }), 9);
  EXPECT_EQ(unvisited.kind, NullWeight::Kind::kOdds);
  EXPECT_FALSE(unvisited.assumes_one_mode);
}

TEST_F(NullDrawsTest, UsesWeights) {
  Matrix wide = Values({});
  std::vector<double> logs;
  logs.reserve(wide.rows);
  for (double& x : wide.values) {
    logs.push_back(-1.5 * x * x);
    x *= 2;
  }
  const Measure normal = *DrawsFrom({DrawsKind::kIndependent}, wide, logs);
  EXPECT_THAT(Weigh(normal, 2), EstimatesWeight(LogNormalAt(2), 0.4));
}

TEST_F(NullDrawsTest, ClaimsLittleFromAFewDraws) {
  for (const std::vector<double>& values :
       {std::vector{0.0}, {0.123456789}, {0.123456789, 0.987654321}}) {
    const Measure few = *Draws({std::ssize(values), 1, values});
    for (const double radius : {0.0, 0.01}) {
      const NullWeight weight = Weigh(few, 0, radius);
      EXPECT_FALSE(weight.log_value);
      // Half of the mass could well lie evenly before the nearest draw.
      const double allowed = (radius > 0 ? radius : 0.5) / (0.124 + radius);
      EXPECT_GE(weight.log_upper, std::log(allowed));
      EXPECT_LE(weight.log_lower, 0);
      EXPECT_THAT(weight.warnings, Warns("FEW_EFFECTIVE_DRAWS"));
    }
  }
}

}  // namespace
}  // namespace localmass::core
