#include "localmass/core/re_kl.h"

#include <cmath>
#include <numbers>

#include "core/testing/cases.h"
#include "core/testing/chance.h"
#include "core/testing/expect.h"
#include "gtest/gtest.h"

namespace localmass::core {
namespace {

using std::numbers::ln2;

constexpr char kNormal[] = R"(["normal", 0, 1])";
constexpr char kSpike[] = R"(["spike_and_slab", 0.25, ["normal", 0, 1]])";

ReKlBounds Compare(const std::string& p, const std::string& q,
                   const Balls& balls, double alpha = 0.5) {
  return ComputeReKlBounds(ParseMeasure(p), ParseMeasure(q), balls, alpha)
      .value();
}

double Forward(const ReKlBounds& answer) {
  return std::exp(answer.balls[0].approximation_to_target.log_divergence);
}

double Reverse(const ReKlBounds& answer) {
  return std::exp(answer.balls[0].target_to_approximation.log_divergence);
}

TEST(ReKlTest, ALostSpikeIsSingular) {
  const ReKlBounds answer = Compare(kSpike, kNormal, {{}, {1e-9}}, 0.75);
  EXPECT_EQ(answer.order, ScaleOrder::kThinner);
  EXPECT_EQ(answer.approximation_to_target_limit, 1);
  EXPECT_EQ(answer.target_to_approximation_limit, kInf);
  EXPECT_EQ(answer.balls[0].approximation_to_target.singular_part, 0);
  EXPECT_DOUBLE_EQ(answer.balls[0].target_to_approximation.singular_part, 0.75);
  EXPECT_TRUE(absl::StrContains(answer.derivation.back(), "loses"));
  EXPECT_EQ(Reverse(Compare(kSpike, kNormal, {{}, {1}}, 1)), kInf);
}

TEST(ReKlTest, ACertainInfinityHasNoError) {
  const ReKlBounds answer =
      Compare(R"(["gamma", 1e-9, 1])", kSpike, {{}, {1}}, 1);
  EXPECT_EQ(Forward(answer), kInf);
  EXPECT_EQ(answer.balls[0].approximation_to_target.relative_error, 0);
}

TEST(ReKlTest, TheBoundsAtOneHundredth) {
  const ReKlBounds answer = Compare(R"(["uniform", 0, 0.81])",
                                    R"(["uniform", 0, 1])", {{0.4}, {0.1}});
  const DirectedReKl& forward = answer.balls[0].approximation_to_target;
  const auto normalized = forward.normalized.value();
  EXPECT_NEAR(normalized.log_divergence, std::log(0.01), 1e-12);
  EXPECT_NEAR(normalized.ratio_lower, 0.81, 1e-12);
  EXPECT_NEAR(normalized.ratio_upper, 1.21, 1e-12);
  EXPECT_NEAR(normalized.relative_bound, 4 * std::sqrt(0.0201), 1e-12);
  EXPECT_NEAR(std::exp(forward.log_absolute_bound), 2 * std::sqrt(0.002 / 0.81),
              1e-12);
}

TEST(ReKlTest, AlphaOneOnTheWholeSpaceIsKl) {
  const Balls all{{}, {kInf}};
  const ReKlBounds line = Compare(kNormal, R"(["normal", 1, 2])", all, 1);
  EXPECT_NEAR(Forward(line), 2 - ln2, 1e-12);
  EXPECT_NEAR(Reverse(line), ln2 - 0.25, 1e-12);
  for (const Norm norm : {Norm::kEuclidean, Norm::kMaximum}) {
    const ReKlBounds plane =
        Compare(R"(["normal", [0, 0], 1])", R"(["normal", [1, 1], 2])",
                {{}, {kInf}, norm}, 1);
    EXPECT_NEAR(Forward(plane), 2 * (2 - ln2), 1e-11);
  }
  // The integral of x^2 diverges under the first, and barely not the second.
  EXPECT_EQ(Forward(Compare(kNormal, R"(["student_t", 2, 0, 1])", all, 1)),
            kInf);
  EXPECT_LT(Forward(Compare(kNormal, R"(["student_t", 2.01, 0, 1])", all, 1)),
            100.5);
}

TEST(ReKlTest, GlobalKlMissesAChangeOfIndex) {
  const ReKlBounds answer = Compare(
      R"(["uniform", -1, 1])",
      R"(["mixture", [1e-6, 0.4999995, 0.4999995], [["radial", 0, 3, 0, 1e-6],
          ["uniform", -1, -1e-6], ["uniform", 1e-6, 1]]])",
      {{}, {kInf}}, 1);
  EXPECT_NEAR(Forward(answer), 1e-6 * (std::log(3) + 1.0 / 3 - 1), 1e-16);
  EXPECT_EQ(answer.order, ScaleOrder::kThinner);
}

TEST(ReKlTest, GaussiansOnDifferentSupportsAreSingular) {
  const ReKlBounds answer =
      Compare(R"(["normal", [0, 0], 1])", R"(["factor", 0, [[0.6], [0.8]]])",
              {{}, {1}});
  const double line = std::erf(1 / std::numbers::sqrt2);
  EXPECT_NEAR(Forward(answer), -std::expm1(-0.5) + line, 1e-12);
  EXPECT_NEAR(answer.balls[0].approximation_to_target.singular_part, line,
              1e-12);
  EXPECT_EQ(answer.order, ScaleOrder::kThicker);
}

TEST(ReKlTest, GaussiansOnOneLineCompareAsOnTheLine) {
  const ReKlBounds plane =
      Compare(R"(["factor", 0, [[0.6], [0.8]]])",
              R"(["covariance", [0.6, 0.8], [[1.44, 1.92], [1.92, 2.56]]])",
              {{2.4, -1.8}, {5}}, 0.3);
  const ReKlBounds line =
      Compare(kNormal, R"(["normal", 1, 2])", {{}, {4}}, 0.3);
  EXPECT_NEAR(Forward(plane), Forward(line), 1e-11);
  EXPECT_NEAR(Reverse(plane), Reverse(line), 1e-11);
}

// At alpha = 1/2, one less half of D multiplies over whole coordinates.
TEST(ReKlTest, BoxesFactorise) {
  const double side = 1 - Forward(Compare(kSpike, kNormal, {{}, {40}})) / 2;
  const ReKlBounds box =
      Compare(R"(["spike_and_slab", 0.25, ["normal", [0, 0, 0], 1]])",
              R"(["normal", [0, 0, 0], 1])", {{}, {40}, Norm::kMaximum});
  EXPECT_NEAR(1 - Forward(box) / 2, std::pow(side, 3), 1e-12);
  EXPECT_NEAR(box.balls[0].target_to_approximation.singular_part,
              1 - std::pow(0.75, 3), 1e-12);
}

TEST(ReKlTest, TinyBallsReachTheStatedLimits) {
  Chance chance;
  int compared = 0;
  for (int round = 0; round < 400; ++round) {
    const bool line = round % 4 != 0;
    const std::string p =
        line ? chance.LineMeasure(0.3) : chance.Gaussian(3, 0.3);
    const std::string q =
        line ? chance.LineMeasure(0.3) : chance.Gaussian(3, 0.3);
    const double center = chance.OneOf({0.0, 0.5});
    const ReKlBounds answer =
        Compare(p, q, {{center}, {1e-295}}, chance.OneOf({0.2, 0.5, 1.0}));
    const auto limit = answer.approximation_to_target_limit;
    // Logarithmic factors converge too slowly to be seen.
    if (answer.order != ScaleOrder::kSame || !limit || std::isinf(*limit) ||
        *limit > 1e100 || absl::StrContains(p + q, "horseshoe")) {
      continue;
    }
    ++compared;
    const auto normalized =
        answer.balls[0].approximation_to_target.normalized.value();
    EXPECT_NEAR(std::exp(normalized.log_divergence), *limit,
                1e-8 * *limit + 1e-20)
        << p << " against " << q << " at " << center;
  }
  EXPECT_GT(compared, 100);
}

TEST(ReKlTest, RefusesWhatItCannotAnswer) {
  const Measure line = ParseMeasure(kNormal);
  const Measure plane = Normal({0, 0}, {}).value();
  const Balls ball{{}, {1}};
  EXPECT_TRUE(
      IsRefused(ComputeReKlBounds(line, line, ball, 1.5), "alpha is 1.5"));
  EXPECT_TRUE(IsRefused(ComputeReKlBounds(line, plane, ball), "dimension 2"));
  EXPECT_TRUE(
      IsRefused(ComputeReKlBounds(*GaussianFromFactor({}, {2, 1, {1, 1}}),
                                  Cauchy({0, 0}, {}).value(), ball),
                "singular gaussian", absl::StatusCode::kUnimplemented));
}

}  // namespace
}  // namespace localmass::core
