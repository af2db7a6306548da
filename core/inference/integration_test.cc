// Importance sampling, against closed forms.
#include <cmath>
#include <numbers>

#include "core/inference/fitted_sampler.h"
#include "core/inference/importance.h"
#include "core/posterior/components.h"
#include "core/testing/black_box.h"
#include "core/testing/posteriors.h"
#include "core/testing/sampled.h"
#include "gtest/gtest.h"

namespace localmass::core {
namespace {

Estimate LogIntegral(const std::vector<Stratum>& strata, Work& work) {
  const Scaled total = Integrate(strata, Goal::Of(work.context(), 1, 1),
                                 work.context().seed, work)
                           .value()[0];
  const double error = LogError(total.RelativeError());
  return {total.Log(), total.Log() - error, total.Log() + error};
}

Estimate LogNormaliser(const LogDensity& density, const Context& context) {
  Work work(context);
  const ProposalFit fit =
      FitProposal(density, Effort::kThorough, ~context.seed, work).value();
  return LogIntegral({Stratum::Of(density, fit.mixture, work)}, work);
}

TEST(Integration, NormalisesABlackBox) {
  EXPECT_TRUE(Holds(LogNormaliser(Banana(0.5), {.relative_tolerance = 0.01}),
                    std::log(std::numbers::pi), 0.0101));
}

TEST(Integration, NormalisesABlackBoxOfAHundredParameters) {
  // Each coordinate is the logarithm of a gamma variable.
  constexpr double kShape = 30;
  const BlackBox density(100, [](absl::Span<const double> w, Values& gradient) {
    double log = 0;
    for (size_t j = 0; j < w.size(); ++j) {
      const double rate = kShape * std::exp(w[j]);
      log += kShape * w[j] - rate;
      gradient[j] = kShape - rate;
    }
    return log;
  });
  const Context context;
  Work work(context);
  const ProposalFit fit = FitProposal(density, Effort::kQuick, 1, work).value();
  EXPECT_TRUE(
      Holds(LogIntegral({Stratum::Of(density, fit.mixture, work)}, work),
            100 * (std::lgamma(kShape) - kShape * std::log(kShape)), 0.03));
}

TEST(Integration, TakesASublevelSetAsItsRegion) {
  const Context context{.relative_tolerance = 0.01};
  Work work(context);
  const Region region{
      .walls = Likelihood::Of(
                   {Constraint{Inequality{"0.001 - abs(u - v)", {"u", "v"}}}},
                   2, work)
                   .value()};
  const auto samplers =
      FitSamplers(ComponentsOf(*Normal({0, 0}, {1}), work).value(), region, 1,
                  work)
          .value();
  EXPECT_TRUE(Holds(LogIntegral(StrataOf(samplers, work), work),
                    std::log(std::erf(0.001 / 2)), 0.0101));
}

class ManyParameters : public testing::TestWithParam<int> {};

TEST_P(ManyParameters, MatchTheConjugatePosterior) {
  const int dimension = GetParam();
  Chance chance;
  const Regression regression =
      RandomRegression(int64_t{2} * dimension, dimension, chance);
  // A row of zeros has the likelihood 1/2, and rules out the closed form.
  const Regression constant{
      Regression::kLogistic, {1, dimension, Values(dimension)}, {1}};
  const Context context{.relative_tolerance = 0.03};
  const Measure prior = *Normal({0}, {1});
  const Measure sampled =
      Posterior(prior, {regression, constant}, context).value();
  Balls balls{.radii = {1e-20, 0.1, 0.12 * std::sqrt(dimension)}};
  for (int j = 0; j < dimension; ++j) balls.center.push_back(std::cos(j));
  const BallMasses got = ComputeBallMass(sampled, balls, context).value();
  const BallMasses want =
      ComputeBallMass(*Posterior(prior, {regression}), balls).value();
  EXPECT_FALSE(Warns(got, "HEAVY_WEIGHTS"));
  for (size_t k = 0; k < balls.radii.size(); ++k) {
    EXPECT_TRUE(
        Holds(got.masses[k].log_mass, want.masses[k].log_mass.value, 0.032))
        << balls.radii[k];
  }
}

INSTANTIATE_TEST_SUITE_P(Integration, ManyParameters, testing::Values(30, 64));

// At 95%, fewer than 88 of 100 would happen once in 700 times.
TEST(Integration, IntervalsHoldTheTruthAsTheyAreReported) {
  Chance chance;
  const Regression regression = RandomRegression(8, 3, chance);
  const Measure prior = *Normal({0}, {1});
  const Balls balls = {{1, 0.5, -0.4}, {1e-6, 0.6}};
  const BallMasses want =
      ComputeBallMass(*Posterior(prior, {regression}), balls).value();
  std::vector<int> held(balls.radii.size());
  for (uint64_t seed = 0; seed < 100; ++seed) {
    const Context context{.relative_tolerance = 0.02, .seed = seed};
    const BallMasses got =
        ComputeBallMass(*Posterior(prior, {AsFormula(regression)}, context),
                        balls, context)
            .value();
    for (size_t k = 0; k < held.size(); ++k)
      held[k] += Covers(got.masses[k].log_mass, want.masses[k].log_mass.value);
  }
  for (const int count : held) EXPECT_GE(count, 88);
}

}  // namespace

}  // namespace localmass::core
