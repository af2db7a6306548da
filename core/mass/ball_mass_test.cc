#include <cmath>
#include <numbers>

#include "core/testing/cases.h"
#include "core/testing/expect.h"
#include "gtest/gtest.h"

namespace localmass::core {
namespace {

using std::numbers::pi;

TEST(BallMassTest, BallsAreOpen) {
  const Measure atom = Atom({3, 4}).value();
  EXPECT_EQ(LogMassOf(atom, {}, 5).value, -kInf);
  EXPECT_EQ(LogMassOf(atom, {}, 5.0001).value, 0);
  EXPECT_EQ(LogMassOf(atom, {}, 4, Norm::kMaximum).value, -kInf);
  EXPECT_EQ(LogMassOf(atom, {3, 4}, 1e-300).value, 0);
}

TEST(BallMassTest, WarnsWhereRoundingDecidesAnAtom) {
  const BallMasses answer =
      ComputeBallMass(Atom({0.3}).value(), {{0.1}, {0.2}}).value();
  EXPECT_EQ(answer.warnings.at(0).code, "MASS_ON_BOUNDARY");
}

TEST(BallMassTest, KeepsTheComplementNextToOne) {
  const Measure plane = Normal({0, 0}, {}).value();
  EXPECT_NEAR(LogMassOf(plane, {}, 30).value / -std::exp(-450), 1, 1e-11);
  const Measure mixture =
      Mixture({1, 3}, {plane, Atom({0, 0}).value()}).value();
  EXPECT_NEAR(LogMassOf(mixture, {}, 30).value / -std::exp(-450), 0.25, 1e-11);
}

TEST(BallMassTest, ATinyBallHoldsDensityTimesVolume) {
  for (const int dimension : {2, 64, 65, 50'000'000}) {
    const Measure normal =
        WithDimension(Normal({1e4}, {}).value(), dimension).value();
    const double half = dimension / 2.0;
    const double right = -half * (1e8 + std::numbers::ln2) +
                         dimension * std::log(1e-300) - std::lgamma(half + 1);
    EXPECT_NEAR(LogMassOf(normal, {}, 1e-300).value, right, -1e-14 * right);
  }
}

// P(chi-square(d) < d) = 1/2 + (1 + 1 / (90 d)) / (3 sqrt(pi d)) + O(d^-5/2)
TEST(BallMassTest, ManyAxesGiveTheChiSquareLaw) {
  constexpr double kDimension = 100'000;
  const double right =
      0.5 + (1 + 1 / (90 * kDimension)) / (3 * std::sqrt(pi * kDimension));
  for (const Measure& normal :
       {Normal({}, Values(100'000, 1)).value(),
        WithDimension(Normal({}, {}).value(), 100'000).value()}) {
    EXPECT_NEAR(LogMassOf(normal, {}, std::sqrt(kDimension)).value,
                std::log(right), 1e-11);
  }
}

TEST(BallMassTest, ASingularGaussianLivesOnItsSupport) {
  // N(0, 25) along (3, 4), seen from 10 away across it.
  for (const char* line : {R"(["covariance", 0, [[9, 12], [12, 16]]])",
                           R"(["factor", 0, [[3], [4]]])",
                           R"(["factor", 0, [[1.8, 2.4], [2.4, 3.2]]])"}) {
    const Measure measure = ParseMeasure(line);
    EXPECT_EQ(LogMassOf(measure, {8, -6}, 9.99).value, -kInf);
    EXPECT_NEAR(LogMassOf(measure, {8, -6}, 12.5).value,
                std::log(std::erf(1.5 / std::numbers::sqrt2)), 1e-12);
    EXPECT_NEAR(LogMassOf(measure, {3, 4}, 1e-300).value,
                std::log(0.4e-300 / std::sqrt(2 * pi)) - 0.5, 1e-11);
  }
}

TEST(BallMassTest, GivesSlopesAndRadiiThatSuitTheMeasure) {
  const Measure normal = Normal({}, {1e-9, 1e-8, 1e-7}).value();
  const BallMasses answer =
      ComputeBallMass(normal, {.automatic_radii = 24}).value();
  ASSERT_EQ(answer.masses.size(), 24);
  EXPECT_FALSE(answer.masses[0].slope.has_value());
  EXPECT_NEAR(answer.masses[1].slope.value(), 3, 1e-4);
  EXPECT_GT(answer.masses.back().log_mass.value, -0.01);
}

TEST(BallMassTest, MeetsATightToleranceOrSaysSo) {
  const Measure normal = Normal({}, {1, 2}).value();
  const auto warnings = [&](double tolerance) {
    return ComputeBallMass(normal, {{}, {1}}, {.relative_tolerance = tolerance})
        .value()
        .warnings;
  };
  EXPECT_TRUE(warnings(1e-13).empty());
  EXPECT_EQ(warnings(1e-17).at(0).code, "TOLERANCE_NOT_MET");
}

TEST(BallMassTest, NamesWhatIsWrongWithAMeasure) {
  EXPECT_TRUE(IsRefused(Normal({}, {1, -1}), "scale[1] is -1"));
  EXPECT_TRUE(IsRefused(Cauchy({std::nan("")}, {}), "loc[0] is"));
  EXPECT_TRUE(IsRefused(Normal({1, 2}, {1, 2, 3}), "loc"));
  EXPECT_TRUE(IsRefused(Uniform({1}, {1}), "upper[0] is 1"));
  EXPECT_TRUE(IsRefused(Gamma({}, {1}), "shape"));
  EXPECT_TRUE(IsRefused(Radial({}, 1, 2), "log_exponent is 2"));
  EXPECT_TRUE(IsRefused(Mixture({}, {}), "components"));
  EXPECT_TRUE(IsRefused(GaussianFromCovariance({}, {2, 2, {1, 2, 2, 1}}),
                        "semi-definite"));
  EXPECT_TRUE(IsRefused(GaussianFromCovariance({}, {2, 2, {1, 0, 0.5, 1}}),
                        "symmetric"));
  EXPECT_TRUE(
      IsRefused(GaussianFromPrecision({}, {2, 2, {1, 1, 1, 1}}), "precision"));
}

TEST(BallMassTest, NamesWhatIsWrongWithAQuestion) {
  const Measure plane = Laplace({0, 0}, {}).value();
  EXPECT_TRUE(IsRefused(ComputeBallMass(plane, {{}, {1, 0}}), "radii[1] is 0"));
  EXPECT_TRUE(IsRefused(ComputeBallMass(plane, {{1, 2, 3}, {1}}), "center"));
  EXPECT_TRUE(IsRefused(
      ComputeBallMass(*WithDimension(*Laplace({0}, {}), 1'000'000), {{}, {1}}),
      "maximum norm", absl::StatusCode::kUnimplemented));
}

TEST(BallMassTest, StopsAtTheBudgetOrAnInterruption) {
  const Measure large = GeometricNormal(100'000, 10, 0);
  const Balls balls{.automatic_radii = 1000};
  EXPECT_TRUE(IsRefused(
      ComputeBallMass(large, balls, {.max_evaluations = 1'000'000}), "limit"));
  int polls = 0;
  const auto interrupt = [&] {
    return ++polls < 100 ? absl::OkStatus() : absl::CancelledError("enough");
  };
  EXPECT_TRUE(IsRefused(ComputeBallMass(large, balls, {.interrupt = interrupt}),
                        "enough", absl::StatusCode::kCancelled));
  EXPECT_EQ(polls, 100);
}

}  // namespace
}  // namespace localmass::core
