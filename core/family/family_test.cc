// What every law on the line must satisfy. A new family adds a row below.

#include <cmath>
#include <string>

#include "core/measure/structure.h"
#include "core/numerics/quadrature.h"
#include "core/testing/cases.h"
#include "core/testing/expect.h"
#include "gtest/gtest.h"
#include "localmass/core/mass_index.h"
#include "localmass/core/re_kl.h"

namespace localmass::core {
namespace {

class FamilyTest : public testing::TestWithParam<std::string> {
 protected:
  const Measure& measure() const { return measure_; }
  const LineMeasure& line() const { return line_; }

  Landmarks AllLandmarks() const {
    Landmarks landmarks;
    line_.AddLandmarks(landmarks);
    return landmarks;
  }

  // The mass of the open interval, from the density and the atoms alone.
  double IntegrateBetween(double from, double to) const {
    Segments segments;
    LinePartition(AllLandmarks()).Cover({from}, {to}, segments);
    const Context context;
    Work work(context);
    const auto density = [&](const LinePoint& x) {
      const double log_density = line_.LogDensity(x);
      return Scaled::FromLog(log_density, log_density > -kInf ? 1e-14 : 0);
    };
    double mass = std::exp(Integrate(segments, density, 1, work).value().Log());
    for (const auto& [location, log_mass] : line_.atoms()) {
      if (from < location && location < to) mass += std::exp(log_mass);
    }
    return mass;
  }

 private:
  Measure measure_ = ParseMeasure(GetParam());
  LineMeasure line_ = CoordinateLaw(measure_, 0);
};

TEST_P(FamilyTest, HasMassOne) {
  EXPECT_NEAR(IntegrateBetween(-kInf, kInf), 1, 1e-11);
  EXPECT_EQ(LogMassOf(measure(), {}, kInf).value, 0);
}

TEST_P(FamilyTest, FallsAsItDeclares) {
  const TailShape tails = line().Tails();
  const double far = line().LogDensity({{1e100}});
  if (tails.kind != TailShape::kHeavy) {
    EXPECT_LT(far, -1e50);
  } else if (tails.index < 1e6) {
    EXPECT_NEAR((far - line().LogDensity({{1e140}})) / std::log(1e40),
                tails.index + 1, 1e-9 * (tails.index + 1));
  }
}

TEST_P(FamilyTest, TailsAgreeWithTheDensity) {
  for (const double center : {-3.0, 0.0, 0.25, 1.0, 7.0}) {
    for (const double radius : {0.125, 0.75, 5.0}) {
      const double mass = IntegrateBetween(center - radius, center + radius);
      EXPECT_NEAR(std::exp(LogMassOf(measure(), {center}, radius).value), mass,
                  1e-11 * mass)
          << center << " +- " << radius;
    }
  }
}

TEST_P(FamilyTest, TinyBallsFollowTheLocalScale) {
  constexpr double kRadius = 1e-300;
  Landmarks places = AllLandmarks();
  places.push_back({{0.3}});
  for (const Landmark& landmark : places) {
    const double x = landmark.place.high;
    SCOPED_TRACE(x);
    const LocalScale scale = line().ScalesAt(x).Total();
    // At kRadius an inverse gamma's log mass would be past the limit.
    const double radius =
        scale.kind == LocalScale::kSuperPolynomial ? 1e-250 : kRadius;
    const double log_mass = LogMassOf(measure(), {x}, radius).value;
    if (scale.kind == LocalScale::kHole) {
      EXPECT_EQ(log_mass, -kInf);
    } else if (scale.kind == LocalScale::kSuperPolynomial) {
      EXPECT_LT(log_mass, 100 * std::log(kRadius));
    } else {
      // A logarithmic factor is within 1 / log r of its limit.
      EXPECT_NEAR(log_mass,
                  scale.log_constant + scale.exponent * std::log(kRadius) +
                      scale.log_exponent * std::log(-std::log(kRadius)),
                  scale.log_exponent == 0 ? 1e-9 : 1e-2);
    }
  }
}

TEST_P(FamilyTest, CoordinatesMultiply) {
  const Measure cube = Product({measure(), measure(), measure()}).value();
  EXPECT_NEAR(LogMassOf(cube, {0.3}, 0.5, Norm::kMaximum).value,
              3 * LogMassOf(measure(), {0.3}, 0.5).value, 1e-13);
  EXPECT_EQ(DeriveMassIndex(cube, {0.3}).value().exponent.value().value, 3);
}

// With q = (p + a far atom) / 2, the ratio is 1/2 throughout the ball.
TEST_P(FamilyTest, AConstantRatioCostsWhatItShould) {
  const Measure half = Mixture({}, {measure(), Atom({99}).value()}).value();
  const ReKlBounds answer =
      ComputeReKlBounds(measure(), half, {{0.3}, {1e-200, 0.5, 20}}).value();
  const double cost = 1.5 - std::sqrt(2.0);
  EXPECT_NEAR(answer.approximation_to_target_limit.value(), cost, 1e-13);
  for (const ReKlAtRadius& ball : answer.balls) {
    const auto normalized = ball.approximation_to_target.normalized.value();
    EXPECT_NEAR(std::exp(normalized.log_divergence), cost, 1e-11);
    EXPECT_NEAR(normalized.ratio_lower, 0.5, 1e-9);
  }
}

INSTANTIATE_TEST_SUITE_P(
    EveryFamily, FamilyTest,
    testing::Values(
        R"(["normal", 0.5, 2])", R"(["laplace", 0, 0.3])",
        R"(["cauchy", -1, 0.01])", R"(["horseshoe", 0, 3])",
        R"(["student_t", 0.7, 0, 1])", R"(["student_t", 1e8, 1, 1])",
        R"(["log_normal", 0, 1.5])", R"(["uniform", 0, 1])",
        R"(["gamma", 0.001, 0.001])", R"(["gamma", 1, 2])",
        R"(["gamma", 40, 90])", R"(["beta", 0.2, 3])", R"(["beta", 5, 0.5])",
        R"(["hard_concrete", 0.4, 1, 0.66, -0.1, 1.1])",
        R"(["hard_concrete", -1, 2, 0.5, 0, 1])",
        R"(["normal_or_atom", 0.5, 2])", R"(["radial", 0, 0.5, 0, 1])",
        R"(["radial", 0, 2, 2, 2])", R"(["radial", 0, 1, -1.5, 1])",
        R"(["half_normal", 2.5])", R"(["half_cauchy", 0.3])",
        R"(["half_student_t", 3, 2])", R"(["exponential", 2.5])",
        R"(["inverse_gamma", 2, 2.5])", R"(["inverse_gamma", 0.001, 0.001])",
        R"(["inverse_gamma", 5000, 1500])", R"(["log_uniform", 1e-50, 2.5])",
        R"(["truncated", ["normal", 0, 2.5], -1, 2])",
        R"(["truncated", ["normal", -40, 1], 0.25, []])",
        R"(["truncated", ["cauchy", -1, 1], 0.2, []])",
        R"(["truncated", ["horseshoe", 0, 1], 0, 3])",
        R"(["truncated", ["gamma", 0.01, 1], 1e-200, []])",
        R"(["truncated", ["uniform", 0, 1], -5, 0.5])",
        (R"(["truncated", ["mixture", [1, 2, 3], [["atom", 0],)"
         R"( ["atom", 9], ["laplace", 1, 1]]], 0, 4])"),
        (R"(["independent", ["mixture", [1, 1],)"
         R"( [["normal", 0, 1], ["normal", 0, 0.01]]]])"),
        R"(["spike_and_slab", 0.25, ["horseshoe", 0, 1]])"));

}  // namespace
}  // namespace localmass::core
