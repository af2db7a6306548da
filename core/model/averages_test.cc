// What is integrated over the posterior, against sums over a grid.

#include <array>
#include <cmath>
#include <numbers>

#include "core/testing/models.h"
#include "core/testing/posteriors.h"
#include "core/testing/sampled.h"
#include "gtest/gtest.h"
#include "localmass/core/model.h"

namespace localmass::core {
namespace {

constexpr double kStep = 0.0625;
constexpr int kSteps = 80;  // On each side of 0.

double Likelihood(const Regression& data, const Values& w) {
  double log = 0;
  for (size_t row = 0; row < data.response.size(); ++row)
    log += LogLikelihoodOfRow(data, row, w);
  return std::exp(log);
}

// Each coordinate's prior is `spike` at 0, and N(0, 1) otherwise.
GridPosterior OnGrid(const Regression& data, double spike = 0) {
  const auto prior = [&](int i) {
    return (1 - spike) * kStep * Bell(i * kStep) + (i == 0 ? spike : 0);
  };
  GridPosterior grid;
  for (int i = -kSteps; i <= kSteps; ++i) {
    if (data.design.columns == 1) {
      grid.Add({i * kStep}, prior(i) * Likelihood(data, {i * kStep}));
      continue;
    }
    for (int j = -kSteps; j <= kSteps; ++j) {
      const Values w = {i * kStep, j * kStep};
      grid.Add(w, prior(i) * prior(j) * Likelihood(data, w));
    }
  }
  return grid;
}

// Training, cross-validation and WAIC.
std::array<double, 3> LossesOn(const GridPosterior& grid,
                               const Regression& rows) {
  std::array<double, 3> losses = {};
  const auto n = static_cast<double>(rows.response.size());
  for (size_t row = 0; row < rows.response.size(); ++row) {
    const auto log = [&](const Values& w) {
      return LogLikelihoodOfRow(rows, row, w);
    };
    const double training =
        -std::log(grid.Mean([&](const Values& w) { return std::exp(log(w)); }));
    losses[0] += training / n;
    losses[1] += std::log(grid.Mean(
                     [&](const Values& w) { return std::exp(-log(w)); })) /
                 n;
    losses[2] += (training + grid.Variance(log)) / n;
  }
  return losses;
}

void ExpectAverages(const ModelAnalysis& found, const GridPosterior& grid,
                    const Regression& data, const Regression& fresh) {
  ASSERT_TRUE(found.free_energy && found.losses && found.posterior_mean);
  EXPECT_TRUE(Holds(*found.free_energy, grid.FreeEnergy(), 0.004));
  const auto [training, cross_validation, waic] = LossesOn(grid, data);
  EXPECT_TRUE(Holds(found.losses->training, training, 1e-3));
  EXPECT_TRUE(Holds(found.losses->cross_validation, cross_validation, 1e-3));
  EXPECT_TRUE(Holds(found.losses->waic, waic, 1e-3));
  EXPECT_TRUE(Holds(found.losses->generalization.value(),
                    LossesOn(grid, fresh)[0], 2e-3));
  for (size_t j = 0; j < found.posterior_mean->point.size(); ++j) {
    const auto coordinate = [&](const Values& w) { return w[j]; };
    const double spread = std::sqrt(grid.Variance(coordinate));
    const double mean = found.posterior_mean->point[j];
    EXPECT_TRUE(Holds({mean, mean - found.posterior_mean_error[j]},
                      grid.Mean(coordinate), 0.02 * spread));
    EXPECT_NEAR(found.posterior_standard_deviation[j], spread, 0.02 * spread);
  }
}

TEST(Averages, MatchAGridForEachFamilyAndAsAFormula) {
  Chance chance;
  for (const auto family :
       {Regression::kGaussian, Regression::kLogistic, Regression::kPoisson}) {
    for (const Values& weights : {Values{0.4}, Values{0.3, -0.6}}) {
      SCOPED_TRACE(testing::Message() << family << " in " << weights.size());
      const Regression data = Simulated(family, weights, 40, chance);
      const Regression fresh = Simulated(family, weights, 17, chance);
      const GridPosterior grid = OnGrid(data);
      ExpectAverages(*AnalyzeModel(*Normal({}, {}), {data}, {fresh}), grid,
                     data, fresh);
      ExpectAverages(
          *AnalyzeModel(*Normal({}, {}), {AsFormula(data)}, {AsFormula(fresh)}),
          grid, data, fresh);
    }
  }
}

TEST(Averages, CountThePriorsAtoms) {
  Chance chance;
  const Measure prior = *SpikeAndSlab({0.5}, *Normal({}, {}));
  for (const auto family : {Regression::kGaussian, Regression::kLogistic}) {
    for (const Values& weights : {Values{0.3}, Values{0.8, 0.1}}) {
      SCOPED_TRACE(testing::Message() << family << " in " << weights.size());
      const Regression data = Simulated(family, weights, 40, chance);
      const Regression fresh = Simulated(family, weights, 17, chance);
      const ModelAnalysis found = *AnalyzeModel(prior, {data}, {fresh});
      ExpectAverages(found, OnGrid(data, 0.5), data, fresh);
      EXPECT_TRUE(Warns(found, "POSTERIOR_HAS_ATOMS"));
    }
  }
}

TEST(Averages, AreGivenForAModelThatIsNotRegular) {
  Chance chance;
  Regression data = Simulated(Regression::kLogistic, {0.3, 0}, 40, chance);
  data.design.values.assign(data.design.values.size(), 1);
  const ModelAnalysis found = *AnalyzeModel(*Normal({}, {}), {data}, {data});
  EXPECT_EQ(found.regular, false);
  ExpectAverages(found, OnGrid(data), data, data);
}

TEST(Averages, CrossValidationIsTheLossOfRefitting) {
  Chance chance;
  const Regression data = RandomRegression(12, 4, chance);
  const Measure prior = *Normal({0.2}, {1.5});
  const ModelAnalysis whole = *AnalyzeModel(prior, {data});
  double loss = 0;
  for (int64_t row = 0; row < 12; ++row) {
    Regression rest = data;
    const auto first = rest.design.values.begin() + 4 * row;
    rest.design.values.erase(first, first + 4);
    rest.response.erase(rest.response.begin() + row);
    --rest.design.rows;
    loss += whole.free_energy->value -
            AnalyzeModel(prior, {rest})->free_energy->value;
  }
  EXPECT_NEAR(whole.losses->cross_validation.value, loss / 12, 1e-11);
}

TEST(Averages, GiveTheDistanceFromLaplacesGaussian) {
  Chance chance;
  const Regression data = Simulated(Regression::kLogistic, {1, 2}, 15, chance);
  const ModelAnalysis found = *AnalyzeModel(*Normal({}, {}), {data});
  const Values& mode = found.maximum_a_posteriori->point;
  const Values& c = found.laplace->covariance.values;
  const double determinant = c[0] * c[3] - c[1] * c[2];
  const GridPosterior grid = OnGrid(data);
  const double affinity = grid.Mean([&](const Values& w) {
    const double u = w[0] - mode[0];
    const double v = w[1] - mode[1];
    const double gaussian =
        std::exp(-(c[3] * u * u - 2 * c[1] * u * v + c[0] * v * v) /
                 (2 * determinant)) /
        (2 * std::numbers::pi * std::sqrt(determinant));
    return std::sqrt(gaussian / (Bell(w[0]) * Bell(w[1]) * Likelihood(data, w) *
                                 std::exp(grid.FreeEnergy())));
  });
  EXPECT_GT(1 - affinity, 1e-3);
  EXPECT_TRUE(Holds(*found.laplace->hellinger_squared, 1 - affinity, 3e-4));

  const ModelAnalysis exact =
      *AnalyzeModel(*Normal({}, {}), {RandomRegression(9, 3, chance)});
  EXPECT_LT(exact.laplace->hellinger_squared->upper, 1e-10);
  EXPECT_NEAR(exact.laplace->free_energy, exact.free_energy->value, 1e-10);
}

TEST(Averages, MatchTheGammaPosteriorOfARate) {
  const Values counts = {3, 0, 2, 5, 1, 1, 4, 2};
  const ModelAnalysis found = *AnalyzeModel(
      *Gamma({2}, {1}), {OverValues("poisson_lpmf(y, w)", {"w"}, counts)});
  // The posterior is Gamma(20, 9).
  EXPECT_NEAR(found.maximum_a_posteriori->point[0], 19.0 / 9, 1e-9);
  EXPECT_NEAR(found.maximum_likelihood->point[0], 18.0 / 8, 1e-9);
  EXPECT_NEAR(found.posterior_mean->point[0], 20.0 / 9,
              2 * found.posterior_mean_error[0]);
  EXPECT_NEAR(found.free_energy->value,
              -std::log(std::tgamma(20) / std::pow(9, 20) / (6 * 2 * 120 * 48)),
              1e-9);
}

TEST(Averages, LeaveOutAMeanThatDoesNotExist) {
  // The likelihood tends to 1, so the posterior has the prior's tail.
  const Regression data{Regression::kLogistic, {3, 1, {-1, 1, 2}}, {0, 1, 1}};
  const ModelAnalysis found = *AnalyzeModel(*Cauchy({}, {}), {data});
  EXPECT_TRUE(Warns(found, "HEAVY_TAILS"));
  EXPECT_FALSE(found.posterior_mean);
  EXPECT_TRUE(found.losses);
}

TEST(Averages, GiveMomentsOnlyWhereTheTailAllowsAVariance) {
  const Context rough{.relative_tolerance = 0.03};
  // From two rows, the posterior is inverse_gamma(shape + 1, 0.926).
  const auto with_shape = [&](double shape) {
    return *AnalyzeModel(
        *InverseGamma({shape}, {0.001}),
        {OverValues("normal_lpdf(y, 0, sqrt(w))", {"w"}, {1.3, -0.4})},
        {.temper = false}, rough);
  };
  const Regression separated{Regression::kLogistic,
                             {6, 1, {-2, -1, -0.5, 0.5, 1, 2}},
                             {0, 0, 0, 1, 1, 1}};
  // Here the likelihood stays level only in a cone that holds no axis.
  const Regression oblique{
      Regression::kLogistic, {4, 2, {1, 1, 1, 2, 1, 4, 1, 5}}, {0, 0, 1, 1}};
  for (const ModelAnalysis& found :
       {with_shape(0.001), with_shape(1),
        *AnalyzeModel(*Cauchy({0}, {2.5}), {separated}, {}, rough),
        *AnalyzeModel(*Cauchy({0}, {2.5}), {oblique}, {}, rough)}) {
    EXPECT_TRUE(Warns(found, "HEAVY_TAILS"));
    EXPECT_FALSE(found.posterior_mean);
    EXPECT_TRUE(found.posterior_standard_deviation.empty());
  }
  const ModelAnalysis light = with_shape(4);
  ASSERT_TRUE(light.posterior_mean);
  EXPECT_NEAR(light.posterior_mean->point[0], 0.926 / 4, 1e-3);
}

TEST(Averages, DoNotBoundCrossValidationWhereOneRowDecidesAParameter) {
  Chance chance;
  Regression data = Simulated(Regression::kGaussian, {0.3, 1}, 20, chance);
  for (size_t row = 0; row < 20; ++row)
    data.design.values[2 * row + 1] = row == 7 ? 1 : 0;
  const ModelAnalysis found =
      *AnalyzeModel(*Normal({}, {100}), {AsFormula(data)});
  EXPECT_TRUE(Warns(found, "INFLUENTIAL_ROWS"));
  EXPECT_EQ(found.losses->cross_validation.upper, kInf);
}

TEST(Averages, DoNotDependOnTheThreads) {
  Chance chance;
  const Regression data =
      Simulated(Regression::kLogistic, {0.3, -0.6, 1}, 300, chance);
  ThreadPool pool(3);
  const ModelAnalysis alone = *AnalyzeModel(*Cauchy({}, {2}), {data});
  const ModelAnalysis shared =
      *AnalyzeModel(*Cauchy({}, {2}), {data}, {}, {.pool = &pool});
  EXPECT_EQ(alone.maximum_a_posteriori->point,
            shared.maximum_a_posteriori->point);
  EXPECT_EQ(alone.posterior_mean->point, shared.posterior_mean->point);
  EXPECT_EQ(alone.losses->waic.lower, shared.losses->waic.lower);
  EXPECT_EQ(alone.asymptotics->trace_ratio_standard_error,
            shared.asymptotics->trace_ratio_standard_error);
}

}  // namespace
}  // namespace localmass::core
