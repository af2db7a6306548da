// Posteriors with no closed form, and users' models. references.py gives the
// numbers.

#include <atomic>
#include <cmath>
#include <vector>

#include "core/bayes/matchers_for_tests.h"
#include "core/testing/user_models.h"
#include "localmass/core/posterior.h"
#include "localmass/core/thread_pool.h"

namespace localmass::core {
namespace {

constexpr double kPromisedError = 0.02;

// The slope is 11 posterior standard deviations from 0.
Regression LogisticTrial() {
  Regression trial{.family = Regression::kLogistic, .design = {600, 2}};
  for (int i = 0; i < trial.design.rows; ++i) {
    const double x = std::sin(1.7 * i + 0.3) + 0.3;
    trial.design.values.insert(trial.design.values.end(), {1, x});
    trial.response.push_back(std::fmod(i * 0.6180339887, 1) <
                             1 / (1 + std::exp(-0.1 - 1.9 * x)));
  }
  return trial;
}

Measure WidePrior() { return *Normal({0}, {2}); }

std::vector<BayesFactor> OwnFactors(const Measure& posterior, double radius = 0,
                                    std::vector<int64_t> coordinates = {}) {
  const BayesFactors answer =
      ComputeBayesFactors(
          {}, posterior,
          {.radius = {radius}, .coordinates = std::move(coordinates)})
          .value();
  EXPECT_EQ(WarningCodesOf(answer), "");
  return answer.factors;
}

testing::AssertionResult KeepsPromise(const BayesFactor& row, double truth) {
  return HasLogFactor(row, truth, kPromisedError);
}

TEST(SampledBayesFactor, IsAsAccurateFarFromThePosteriorAsNearIt) {
  const Measure posterior = *Posterior(WidePrior(), {LogisticTrial()});
  const auto points = OwnFactors(posterior);
  EXPECT_TRUE(KeepsPromise(points[0], -2.808331));
  EXPECT_TRUE(KeepsPromise(points[1], 102.575029));
  const auto intervals = OwnFactors(posterior, 0.1);
  EXPECT_TRUE(KeepsPromise(intervals[0], -3.572610));
  EXPECT_TRUE(KeepsPromise(intervals[1], 94.424850));
  EXPECT_TRUE(KeepsPromise(OwnFactors(posterior, 1e-9, {1})[0], 102.575029));
  EXPECT_TRUE(KeepsPromise(
      ComputeBayesFactors({}, posterior,
                          {.center = {2}, .radius = {1.6}, .coordinates = {1}})
          ->factors[0],
      -36.178933));
}

TEST(SampledBayesFactor, TakesPolesAndAtoms) {
  const auto with_slope = [](const Measure& prior) {
    return *Posterior(*Product({WidePrior(), prior}), {LogisticTrial()});
  };
  const Measure horseshoe = with_slope(*Horseshoe({}, {}));
  EXPECT_TRUE(KeepsPromise(OwnFactors(horseshoe, 0, {1})[0], 101.602622));
  EXPECT_TRUE(KeepsPromise(OwnFactors(horseshoe, 0.1, {1})[0], 93.906635));
  const auto spiked = OwnFactors(with_slope(*SpikeAndSlab({0.3}, WidePrior())));
  EXPECT_TRUE(KeepsPromise(spiked[0], -2.808331));
  EXPECT_TRUE(KeepsPromise(spiked[1], 102.575029));
}

// A formula hides from the conjugate method what it could have solved.
TEST(SampledBayesFactor, AgreesWithTheClosedFormOfACorrelatedRegression) {
  Regression regression{.design = {30, 3}};
  Formula formula{"normal_lpdf(y, a + b * x + c * z, 1)",
                  {"a", "b", "c"},
                  {"x", "z", "y"},
                  {30, 3}};
  for (int i = 0; i < 30; ++i) {
    const double x = std::sin(1.7 * i);
    const double z = x + std::cos(0.9 * i);
    const double y = 4 * x + std::sin(5.1 * i);
    regression.design.values.insert(regression.design.values.end(), {1, x, z});
    regression.response.push_back(y);
    formula.data.values.insert(formula.data.values.end(), {x, z, y});
  }
  const Measure prior =
      *GaussianFromCovariance({}, {3, 3, {4, 1, 0, 1, 9, 3, 0, 3, 4}});
  for (const double radius : {0.0, 0.3}) {
    const auto exact = OwnFactors(*Posterior(prior, {regression}), radius);
    const auto sampled = OwnFactors(*Posterior(prior, {formula}), radius);
    EXPECT_GT(exact[1].log_bayes_factor, 50);
    for (size_t j = 0; j < exact.size(); ++j)
      EXPECT_TRUE(KeepsPromise(sampled[j], *exact[j].log_bayes_factor));
  }
}

TEST(SampledBayesFactor, FollowsAnIntervalsEndsInManyDimensions) {
  constexpr int64_t kColumns = 16;
  const Matrix noise =
      MeanFieldRows(Values(kColumns + 2), Values(kColumns + 2, 1), 60, 1);
  Regression regression{.design = {noise.rows, kColumns}};
  for (int64_t i = 0; i < noise.rows; ++i) {
    const double* row = &noise.values[i * noise.columns];
    for (int64_t j = 0; j < kColumns; ++j)
      regression.design.values.push_back(row[j] + row[kColumns]);
    regression.response.push_back(3 * (row[0] + row[kColumns]) +
                                  row[kColumns + 1]);
  }
  // A factor of 1, which only sampling serves.
  const Measure sampled = *Posterior(WidePrior(), {regression, PowerLog{}});
  const auto exact =
      OwnFactors(*Posterior(WidePrior(), {regression}), 1, {0, 1});
  const auto found = OwnFactors(sampled, 1, {0, 1});
  EXPECT_GT(exact[0].log_bayes_factor, 50);
  EXPECT_LT(exact[1].log_bayes_factor, -10);
  for (size_t j = 0; j < exact.size(); ++j)
    EXPECT_TRUE(KeepsPromise(found[j], *exact[j].log_bayes_factor));
}

TEST(SampledBayesFactor, CountsAConstraintAsPartOfThePrior) {
  const Measure by_family =
      *Posterior(*Product({*HalfNormal({2}), WidePrior()}), {LogisticTrial()});
  const Measure by_wall =
      *Posterior(WidePrior(), {LogisticTrial(), Constraint{HalfSpace{{1, 0}}}});
  for (const Measure& posterior : {by_family, by_wall}) {
    const auto points = OwnFactors(posterior);
    EXPECT_TRUE(KeepsPromise(points[0], -2.452405));
    EXPECT_TRUE(KeepsPromise(points[1], 102.237807));
  }
  EXPECT_TRUE(KeepsPromise(OwnFactors(by_wall, 0.1, {0})[0], -3.271131));
  EXPECT_EQ(WarningCodesOf(*ComputeBayesFactors(WidePrior(), by_wall)),
            "PRIOR_DIFFERS");
  // By mpmath, for a half-normal prior and one observation of 3.
  const Measure by_inequality =
      *Posterior(*Normal({}, {}), {Formula{"3 * a - a^2 / 2 - b^2", {"a", "b"}},
                                   Constraint{Inequality{"a", {"a", "b"}}}});
  EXPECT_TRUE(KeepsPromise(OwnFactors(by_inequality, 0, {0})[0], 2.579481));
}

TEST(SampledBayesFactor, TestsAMeanAndSaysWhyNotItsScale) {
  Formula formula{
      "normal_lpdf(y, mean, scale)", {"mean", "scale"}, {"y"}, {12, 1}};
  for (int i = 0; i < 12; ++i)
    formula.data.values.push_back(0.9 + std::sin(1.7 * i + 0.3));
  const Measure posterior =
      *Posterior(*Product({WidePrior(), *HalfCauchy({1})}), {formula});
  const auto points = OwnFactors(posterior);
  EXPECT_TRUE(KeepsPromise(points[0], 3.829746));
  EXPECT_TRUE(HasOnlyReason(points[1], "likelihood has a zero"));
  EXPECT_TRUE(KeepsPromise(OwnFactors(posterior, 0.2, {0})[0], 3.446129));
}

TEST(SampledBayesFactor, GivesNoNumberWhereTheLimitIsNotOne) {
  const auto first = [](const Measure& prior, std::vector<Factor> factors) {
    return FirstFactor({}, Posterior(prior, std::move(factors)).value());
  };
  const std::vector<std::string> names = {"a", "b"};
  EXPECT_TRUE(HasOnlyReason(
      first(WidePrior(), {Formula{"a / abs(a) - b^2", names}}), "jumps"));
  // Only a wedge is left, so the density of `a` vanishes at its tip.
  EXPECT_TRUE(HasOnlyReason(
      first(*HalfNormal({1}),
            {Formula{"a - b", names}, Constraint{HalfSpace{{1, -1}}}}),
      ""));
  EXPECT_TRUE(HasOnlyReason(
      first(*Normal({0, 0}, {1}), {PowerLog{.power = -1.5}}), "power-log"));
}

TEST(SampledBayesFactor, GivesNoNumberFromANormaliserThatFailed) {
  // The mass is infinite at (1, 1), which the null avoids.
  const Measure posterior = *Posterior(
      WidePrior(), {Formula{"-1.5 * log((a - 1)^2 + (b - 1)^2)", {"a", "b"}}},
      {.max_evaluations = 10'000'000});
  EXPECT_TRUE(HasOnlyReason(FirstFactor({}, posterior), "cannot be trusted"));
}

TEST(SampledBayesFactor, WarnsOfAFormulaThatMayBeAPrior) {
  const Measure posterior = *Posterior(
      WidePrior(),
      {LogisticTrial(), Formula{"normal_lpdf(a, b, 3)", {"a", "b"}}});
  EXPECT_EQ(
      WarningCodesOf(*ComputeBayesFactors({}, posterior, {.coordinates = {0}})),
      "PRIOR_MAY_BE_IN_FORMULA");
}

TEST(SampledBayesFactor, GivesTheSameBitsWithThreadsAndStopsWhenAsked) {
  const Measure posterior = *Posterior(WidePrior(), {LogisticTrial()});
  ThreadPool pool(3);
  const BayesFactors alone = *ComputeBayesFactors({}, posterior);
  const BayesFactors shared =
      *ComputeBayesFactors({}, posterior, {}, {.pool = &pool});
  for (size_t j = 0; j < 2; ++j) {
    EXPECT_EQ(alone.factors[j].log_lower, shared.factors[j].log_lower);
    EXPECT_EQ(alone.factors[j].log_upper, shared.factors[j].log_upper);
  }
  int polls = 0;
  const auto interrupt = [&] {
    return ++polls > 4 ? absl::CancelledError("") : absl::OkStatus();
  };
  EXPECT_TRUE(absl::IsCancelled(
      ComputeBayesFactors({}, posterior, {}, {.interrupt = interrupt})
          .status()));
  EXPECT_TRUE(IsRefused(
      ComputeBayesFactors({}, posterior, {}, {.max_evaluations = 20'000}),
      "max_evaluations"));
}

TEST(BayesFactorOfModel, ReachesTenStandardDeviations) {
  // Each coordinate is N(0, 1).
  const Measure model = CoordinateOf(Autoregression(3, 0.6), 1);
  const Measure prior = *Normal({10}, {3});
  const Measure known = *Normal({}, {});
  for (const auto& [center, radius] :
       {std::pair(10.0, 0.0), {10.0, 0.5}, {0.0, 8.0}}) {
    EXPECT_TRUE(KeepsPromise(
        FirstFactor(prior, model, center, radius),
        *FirstFactor(prior, known, center, radius).log_bayes_factor));
  }
}

TEST(BayesFactorOfModel, TestsAScaleAtItsBound) {
  UserModel schools = EightSchools::Model();
  schools.start = EightSchools::MeanFieldDraws(1);
  const Measure tau = CoordinateOf(schools);
  // By quadrature over tau, with the other parameters integrated exactly.
  EXPECT_TRUE(HasLogFactor(FirstFactor(*HalfCauchy({5}), tau), -0.467109, 0.1));
  const BayesFactors unbounded = *ComputeBayesFactors(*Cauchy({}, {5}), tau);
  EXPECT_TRUE(HasOnlyReason(unbounded.factors[0], "same bounds"));
  EXPECT_EQ(WarningCodesOf(unbounded), "PRIOR_DIFFERS");
}

}  // namespace
}  // namespace localmass::core
