#include <algorithm>
#include <cmath>

#include "absl/strings/str_format.h"
#include "core/testing/cases.h"
#include "core/testing/chance.h"
#include "core/testing/expect.h"
#include "gtest/gtest.h"
#include "localmass/core/re_kl.h"

namespace localmass::core {
namespace {

// `base` is the mass that normalises the direction.
void ExpectBounds(const DirectedReKl& direction, const Estimate& base,
                  const Estimate& other) {
  ASSERT_FALSE(std::isnan(direction.log_divergence));
  ASSERT_GE(direction.relative_error, 0);
  ASSERT_EQ(direction.normalized.has_value(), base.value > -kInf);
  // The least that the masses can differ by, given their errors.
  const double high = std::max(base.lower, other.lower);
  const double low = std::min(base.upper, other.upper);
  if (high > low) {
    EXPECT_LE(high + std::log(-std::expm1(low - high)),
              direction.log_absolute_bound);
  }
  if (!direction.normalized) return;
  const double least = std::exp(other.lower - base.upper);
  const double most = std::exp(other.upper - base.lower);
  EXPECT_LE(std::max(least - 1, 1 - most),
            direction.normalized->relative_bound);
  EXPECT_LE(direction.normalized->ratio_lower, most);
  EXPECT_GE(direction.normalized->ratio_upper, least);
}

void ExpectGrowth(const DirectedReKl& inner, const DirectedReKl& outer) {
  if (inner.log_divergence == -kInf) return;
  EXPECT_GE(outer.log_divergence + outer.relative_error + inner.relative_error,
            inner.log_divergence);
}

void ExpectConsistent(const std::string& p, const std::string& q,
                      const Balls& balls, double alpha) {
  SCOPED_TRACE(absl::StrFormat("%s against %s at %.17g, alpha %g", p, q,
                               balls.center[0], alpha));
  const auto answer =
      ComputeReKlBounds(ParseMeasure(p), ParseMeasure(q), balls, alpha);
  if (IsRefused(answer, "the limit")) return;
  ASSERT_TRUE(answer.ok()) << answer.status();
  EXPECT_GE(answer->approximation_to_target_limit.value_or(0), 0);
  EXPECT_GE(answer->target_to_approximation_limit.value_or(0), 0);
  const ReKlAtRadius* inner = answer->balls.data();
  for (const ReKlAtRadius& ball : answer->balls) {
    SCOPED_TRACE(absl::StrFormat("radius %.17g", ball.radius));
    ExpectBounds(ball.approximation_to_target, ball.target.log_mass,
                 ball.approximation.log_mass);
    ExpectBounds(ball.target_to_approximation, ball.approximation.log_mass,
                 ball.target.log_mass);
    ExpectGrowth(inner->approximation_to_target, ball.approximation_to_target);
    ExpectGrowth(inner->target_to_approximation, ball.target_to_approximation);
    inner = &ball;
  }
}

double DrawAlpha(Chance& chance) {
  return chance.OneOf({0.5, 1.0, 1e-5, 1 - 1e-9, chance.Between(0.01, 0.99)});
}

TEST(DivergencePropertyTest, EveryBoundHoldsOnTheLine) {
  Chance chance;
  for (int round = 0; round < 300; ++round) {
    const double decades = chance.OneOf({1, 1, 4, 12, 250});
    const double place = chance.Signed(chance.Decades(-decades, decades));
    Balls balls{{chance.OneOf({0.0, 1.0, place})},
                chance.Radii(4, -decades - 3, decades + 1)};
    balls.radii.push_back(kInf);
    const std::string p = chance.LineMeasure(decades);
    const std::string q = chance.LineMeasure(decades);
    ExpectConsistent(p, q, balls, DrawAlpha(chance));
  }
}

TEST(DivergencePropertyTest, EveryBoundHoldsForGaussians) {
  Chance chance;
  for (int round = 0; round < 200; ++round) {
    const double decades = chance.OneOf({0.1, 1.0, 4.0, 8.0});
    const int dimension = chance.OneOf({2, 3, 7, 20});
    Balls balls{{0}, chance.Radii(6, -decades - 3, decades + 1)};
    balls.radii.push_back(kInf);
    const std::string p = chance.Gaussian(dimension, decades);
    const std::string q = chance.Gaussian(dimension, decades);
    ExpectConsistent(p, q, balls, DrawAlpha(chance));
  }
}

TEST(DivergencePropertyTest, AddsOverDisjointIntervals) {
  Chance chance;
  for (int round = 0; round < 200; ++round) {
    const std::string p = chance.LineMeasure(1);
    const std::string q = chance.LineMeasure(1);
    const double alpha = chance.OneOf({0.3, 0.5, 0.9});
    // Exact in binary, and with no atom where the halves meet.
    const double center = std::round(chance.Between(-8, 8)) / 4 + 0.125;
    const double radius = std::exp2(std::round(chance.Between(-6, 4)));
    SCOPED_TRACE(absl::StrFormat("%s %s %g %g", p, q, center, radius));
    const auto divergence = [&](double at, double within) {
      return std::exp(ComputeReKlBounds(ParseMeasure(p), ParseMeasure(q),
                                        {{at}, {within}}, alpha)
                          .value()
                          .balls[0]
                          .approximation_to_target.log_divergence);
    };
    const double whole = divergence(center, radius);
    EXPECT_NEAR(divergence(center - radius / 2, radius / 2) +
                    divergence(center + radius / 2, radius / 2),
                whole, 1e-10 * whole + 1e-300);
  }
}

// The three methods share no code but the cost of a ratio.
TEST(DivergencePropertyTest, TheLineAFlatGaussianAndABoxAgree) {
  Chance chance;
  const Measure atom = Atom({0}).value();
  for (int round = 0; round < 200; ++round) {
    const double change = chance.Decades(-9, 1);
    const double mean = chance.OneOf({0.0, chance.Decades(-1, 2)});
    const Measure p = Normal({mean}, {1}).value();
    const Measure q = Normal({mean + chance.Between(-1, 1) * change},
                             {1 + chance.Between(0, 1) * change})
                          .value();
    const double radius = chance.Decades(-6, 2);
    const double alpha = DrawAlpha(chance);
    SCOPED_TRACE(absl::StrFormat("mean %g change %g radius %g alpha %g", mean,
                                 change, radius, alpha));
    const DirectedReKl line = ComputeReKlBounds(p, q, {{}, {radius}}, alpha)
                                  .value()
                                  .balls[0]
                                  .approximation_to_target;
    for (const Norm norm : {Norm::kEuclidean, Norm::kMaximum}) {
      const DirectedReKl flat = ComputeReKlBounds(Product({p, atom}).value(),
                                                  Product({q, atom}).value(),
                                                  {{}, {radius}, norm}, alpha)
                                    .value()
                                    .balls[0]
                                    .approximation_to_target;
      EXPECT_NEAR(flat.log_divergence, line.log_divergence,
                  flat.relative_error + line.relative_error);
      if (norm == Norm::kEuclidean) {
        EXPECT_LE(flat.relative_error, 1e-6);
      }
    }
  }
}

}  // namespace
}  // namespace localmass::core
