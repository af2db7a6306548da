// Estimates and expansions, against closed forms and finite differences.

#include "localmass/core/model.h"

#include <cmath>
#include <numbers>
#include <numeric>

#include "core/testing/models.h"
#include "core/testing/posteriors.h"
#include "core/testing/sampled.h"
#include "gtest/gtest.h"
#include "hwy/targets.h"

namespace localmass::core {
namespace {

Measure Wide() { return *Normal({}, {3}); }

ModelAnalysis LaplaceOf(const Measure& prior, std::vector<Factor> factors) {
  return AnalyzeModel(prior, std::move(factors), {.laplace_only = true})
      .value();
}

// The central difference along one axis.
GridPosterior::Function Slope(const GridPosterior::Function& function,
                              size_t axis) {
  return [=](Values w) {
    w[axis] += 1e-4;
    const double ahead = function(w);
    w[axis] -= 2e-4;
    return (ahead - function(w)) / 2e-4;
  };
}

TEST(Model, OfAMeanHasEveryTermInClosedForm) {
  const Values y = {0.5, 2.5, -1, 4, 1.5};  // Mean 1.5 and variance 2.9.
  const Regression data{.design = {5, 1, Values(5, 1)}, .response = y};
  const Regression fresh{.design = {1, 1, {1}}, .response = {2.5}};
  const double constant = std::log(2 * std::numbers::pi) / 2;
  const double loss = constant + 2.9 / 2;
  const ModelAnalysis found = *AnalyzeModel(Wide(), {data}, {fresh});
  ASSERT_EQ(found.regular, true);
  EXPECT_EQ(found.observations, 5);
  EXPECT_EQ(found.held_out_observations, 1);
  EXPECT_NEAR(found.maximum_likelihood->point[0], 1.5, 1e-12);
  EXPECT_NEAR(found.maximum_a_posteriori->point[0], 7.5 / (5 + 1.0 / 9), 1e-12);
  EXPECT_NEAR(found.laplace->covariance.values[0], 1 / (5 + 1.0 / 9), 1e-12);

  const PlugInLosses& plug_in = *found.maximum_likelihood->losses;
  EXPECT_NEAR(plug_in.training.value, loss, 1e-12);
  EXPECT_NEAR(plug_in.generalization->value, constant + 0.5, 1e-12);
  EXPECT_NEAR(plug_in.expected_generalization->value, loss + 2.9 / 5, 1e-12);

  const Asymptotics& large_n = *found.asymptotics;
  EXPECT_NEAR(large_n.trace_ratio, 2.9, 1e-12);
  EXPECT_NEAR(large_n.free_energy.fit, 5 * loss, 1e-12);
  EXPECT_NEAR(large_n.free_energy.dimension, std::log(5) / 2 - constant, 1e-12);
  EXPECT_NEAR(large_n.free_energy.curvature, 0, 1e-12);
  EXPECT_NEAR(large_n.free_energy.prior, -std::log(Bell(0.5) / 3), 1e-12);
  EXPECT_NEAR(large_n.losses.training.value, loss - 1.9 / 10, 1e-12);
  EXPECT_NEAR(large_n.losses.waic.value, loss + 3.9 / 10, 1e-12);
}

// Rows are kept in blocks of 512, and columns are taken three and four at a
// time.
TEST(Model, LaplaceMatchesPlainSumsAtEverySizeAndInstructionSet) {
  Chance chance;
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    for (const auto& [rows, d] : {std::pair(512, 1), std::pair(1024, 2),
                                  std::pair(1032, 6), std::pair(1541, 7)}) {
      const auto family = d == 6 ? Regression::kPoisson : Regression::kLogistic;
      const Regression data = Simulated(family, Values(d, 0.2), rows, chance);
      const ModelAnalysis found = LaplaceOf(Wide(), {data});
      const Values& w = found.maximum_a_posteriori->point;
      const Values& covariance = found.laplace->covariance.values;
      // The gradient must vanish, and the Hessian invert the covariance.
      Values gradient(d);
      Values product = covariance;
      for (int j = 0; j < d; ++j) gradient[j] = -w[j] / 9;
      for (double& entry : product) entry /= 9;
      for (int64_t row = 0; row < rows; ++row) {
        const double* x = &data.design.values[row * d];
        const double odds =
            std::exp(std::inner_product(w.begin(), w.end(), x, 0.0));
        const double rest = family == Regression::kPoisson ? 1 : 1 / (1 + odds);
        for (int64_t j = 0; j < d; ++j) {
          gradient[j] += x[j] * (data.response[row] - odds * rest);
          const double along =
              std::inner_product(x, x + d, &covariance[j * d], 0.0);
          for (int64_t k = 0; k < d; ++k)
            product[j * d + k] += odds * rest * rest * along * x[k];
        }
      }
      for (int64_t j = 0; j < d; ++j) {
        EXPECT_NEAR(gradient[j], 0, 1e-9);
        for (int64_t k = 0; k < d; ++k)
          EXPECT_NEAR(product[j * d + k], j == k ? 1 : 0, 1e-8);
      }
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Model, HasTheMatricesOfFiniteDifferences) {
  Chance chance;
  for (const auto family : {Regression::kLogistic, Regression::kPoisson}) {
    const Regression data = Simulated(family, {0.2, -0.5, 0.4}, 90, chance);
    for (const Factor& factor : {Factor(data), Factor(AsFormula(data))}) {
      const ModelAnalysis found = *AnalyzeModel(Wide(), {factor});
      ASSERT_EQ(found.regular, true);
      const Values& w = found.maximum_likelihood->point;
      for (size_t entry = 0; entry < 9; ++entry) {
        double slope = 0;
        double hessian = 0;
        double product = 0;
        for (size_t row = 0; row < 90; ++row) {
          const auto log = [&](const Values& at) {
            return LogLikelihoodOfRow(data, row, at);
          };
          const auto first = Slope(log, entry / 3);
          slope += first(w) / 90;
          hessian -= Slope(first, entry % 3)(w) / 90;
          product += first(w) * Slope(log, entry % 3)(w) / 90;
        }
        EXPECT_NEAR(slope, 0, 1e-7);
        EXPECT_NEAR(found.asymptotics->hessian.values[entry], hessian, 1e-6);
        EXPECT_NEAR(found.asymptotics->score_covariance.values[entry], product,
                    1e-6);
      }
    }
  }
}

TEST(Model, ExpansionsCloseInOnTheIntegrals) {
  Chance chance;
  const ModelAnalysis found = *AnalyzeModel(
      Wide(), {Simulated(Regression::kLogistic, {0.3, -0.8}, 3000, chance)});
  EXPECT_NEAR(found.asymptotics->free_energy.Total(), found.free_energy->value,
              0.01);
  EXPECT_NEAR(found.laplace->free_energy, found.free_energy->value, 0.01);
  EXPECT_NEAR(found.asymptotics->losses.waic.value, found.losses->waic.value,
              0.05 / 3000);
  EXPECT_LT(found.laplace->hellinger_squared->upper, 1e-3);
  EXPECT_TRUE(found.warnings.empty()) << found.warnings[0].message;
}

TEST(Model, WarnsWhereThePriorSpoilsTheExpansion) {
  const Regression data{.design = {2, 1, {1, 1}}, .response = {3, 4}};
  EXPECT_TRUE(
      Warns(*AnalyzeModel(*Normal({}, {0.5}), {data}), "EXPANSION_INACCURATE"));
}

TEST(Model, TraceRatioShowsTheWrongNoise) {
  Chance chance;
  Regression data = Simulated(Regression::kGaussian, {0.3, 1}, 2000, chance);
  EXPECT_FALSE(Warns(*AnalyzeModel(Wide(), {data}), "MISSPECIFIED"));
  data.noise_scale = 1 / 1.5;
  const ModelAnalysis found = *AnalyzeModel(Wide(), {data});
  EXPECT_TRUE(Warns(found, "MISSPECIFIED"));
  EXPECT_NEAR(found.asymptotics->trace_ratio, 4.5,
              4 * *found.asymptotics->trace_ratio_standard_error);
}

TEST(Model, TraceRatioSeldomBlamesACorrectModel) {
  Chance chance;
  const auto alarms = [&](int64_t rows, double noise_scale) {
    int count = 0;
    for (int set = 0; set < 100; ++set) {
      Regression data =
          Simulated(Regression::kGaussian, {0.3, 1}, rows, chance);
      data.noise_scale = noise_scale;
      if (Warns(*AnalyzeModel(Wide(), {data}), "MISSPECIFIED")) ++count;
    }
    return count;
  };
  for (const int64_t rows : {3, 6, 12, 30})
    EXPECT_LE(alarms(rows, 1), 7) << rows;
  EXPECT_GE(alarms(6, 10), 95);
  EXPECT_GE(alarms(30, 3), 95);
}

TEST(Model, WarnsOfAMixtureThatAllParametersShare) {
  Chance chance;
  const Measure prior =
      *Mixture({1, 1}, {*Normal({0}, {0.1}), *Normal({0}, {1})});
  for (const Values& weights : {Values{1}, Values{1, 1}}) {
    const Regression data =
        Simulated(Regression::kGaussian, weights, 9, chance);
    EXPECT_EQ(Warns(*AnalyzeModel(prior, {data}), "SHARED_COMPONENT"),
              weights.size() > 1);
  }
}

TEST(Model, TraceRatiosErrorIsItsSpreadOverDataSets) {
  Chance chance;
  constexpr int kSets = 150;
  double sum = 0;
  double squares = 0;
  double errors = 0;
  for (int set = 0; set < kSets; ++set) {
    const Regression data =
        Simulated(Regression::kPoisson, {0.3, 0.5}, 200, chance);
    const Asymptotics found =
        *AnalyzeModel(Wide(), {data}, {}, {.relative_tolerance = 0.1})
             ->asymptotics;
    sum += found.trace_ratio / kSets;
    squares += std::pow(found.trace_ratio, 2) / kSets;
    errors += std::pow(*found.trace_ratio_standard_error, 2) / kSets;
  }
  EXPECT_NEAR(std::sqrt(errors / (squares - sum * sum)), 1, 0.25);
}

TEST(Model, FitsCountsInTheMillions) {
  const Regression data{Regression::kPoisson,
                        {4, 2, {1, 0, 1, 0, 1, 1, 1, 1}},
                        {3e6, 3.002e6, 9e6, 9.004e6}};
  const ModelAnalysis found = *AnalyzeModel(*Normal({}, {10}), {data});
  ASSERT_EQ(found.regular, true);
  EXPECT_NEAR(found.maximum_likelihood->point[0], std::log(3.001e6), 1e-9);
  EXPECT_NEAR(found.maximum_likelihood->point[1], std::log(9.002 / 3.001),
              1e-9);
  EXPECT_NEAR(found.laplace->free_energy, found.free_energy->value, 0.01);
}

TEST(Model, FitsAScaleBesideAMean) {
  const Values y = {1003, 998, 1000.5, 1001, 997.5, 1000};
  const ModelAnalysis found =
      *AnalyzeModel(*Product({*Normal({}, {2000}), *LogNormal({}, {2})}),
                    {OverValues("normal_lpdf(y, m, s)", {"m", "s"}, y)});
  ASSERT_EQ(found.regular, true);
  EXPECT_NEAR(found.maximum_likelihood->point[0], 1000, 1e-8);
  EXPECT_NEAR(found.maximum_likelihood->point[1], std::sqrt(20.5 / 6), 1e-8);
}

TEST(Laplace, IsTheSameAloneAsInTheFullAnalysis) {
  Chance chance;
  const Regression data =
      Simulated(Regression::kLogistic, {0.3, -1, 0.5}, 60, chance);
  for (const Measure& prior : {Wide(), *StudentT({3}, {}, {})}) {
    const ModelAnalysis alone = LaplaceOf(prior, {data});
    EXPECT_FALSE(alone.free_energy || alone.losses || alone.regular);
    EXPECT_NEAR(alone.laplace->free_energy,
                AnalyzeModel(prior, {data})->laplace->free_energy, 1e-8);
  }
}

TEST(Laplace, SitsOnTheHigherOfTwoPeaks) {
  const Values mode = LaplaceOf(*Normal({}, {2}), {TwoModes::Likelihood()})
                          .maximum_a_posteriori->point;
  EXPECT_NEAR(mode[0], -8 / 4.01, 1e-9);
  EXPECT_NEAR(mode[1], -8 / 4.01, 1e-9);
}

TEST(Laplace, HasNoGaussianAtTheLassosZeros) {
  // With orthonormal columns, the MAP shrinks each response by 1 / scale.
  const Regression data{.design = {3, 3, {1, 0, 0, 0, 1, 0, 0, 0, 1}},
                        .response = {3, 0.4, -1.5}};
  const ModelAnalysis found = LaplaceOf(*Laplace({}, {}), {data});
  const Values& mode = found.maximum_a_posteriori->point;
  EXPECT_NEAR(mode[0], 2, 1e-9);
  EXPECT_EQ(mode[1], 0);
  EXPECT_NEAR(mode[2], -0.5, 1e-9);
  EXPECT_FALSE(found.laplace);
  EXPECT_TRUE(Warns(found, "NO_LAPLACE"));
}

TEST(Laplace, SaysThatAHorseshoesPeakIsOnlyLocal) {
  const Regression data{.design = {2, 2, {1, 0, 0, 1}}, .response = {3, -3.5}};
  EXPECT_TRUE(
      Warns(LaplaceOf(*Horseshoe({}, {}), {data}), "UNBOUNDED_DENSITY"));
}

TEST(Model, ABallFarFromThePosteriorIsWarnedOf) {
  Chance chance;
  const Regression data =
      Simulated(Regression::kLogistic, {2, -3}, 300, chance);
  const Measure posterior = *Posterior(Wide(), {data});
  const Values mode = LaplaceOf(Wide(), {data}).maximum_a_posteriori->point;
  EXPECT_TRUE(
      Warns(*ComputeBallMass(posterior, {{0}, {0.1, 9}}), "FAR_FROM_MASS"));
  EXPECT_FALSE(
      Warns(*ComputeBallMass(posterior, {mode, {1e-9}}), "FAR_FROM_MASS"));
}

TEST(Model, RefusesWhatIsNoModel) {
  Chance chance;
  const Regression data = RandomRegression(5, 2, chance);
  Regression logistic = data;
  logistic.family = Regression::kLogistic;
  logistic.response.assign(5, 1);
  const auto analyze = [&](std::vector<Factor> factors, ModelOptions options) {
    return AnalyzeModel(Wide(), std::move(factors), std::move(options));
  };
  EXPECT_TRUE(IsRefused(analyze({OnLine("-w^2")}, {}), "has 0 with data"));
  EXPECT_TRUE(IsRefused(analyze({data, data}, {}), "has 2 with data"));
  EXPECT_TRUE(IsRefused(analyze({data}, {logistic}), "held_out"));
  EXPECT_TRUE(IsRefused(analyze({data}, {AsFormula(data)}), "held_out"));
  EXPECT_TRUE(
      IsRefused(analyze({data}, {RandomRegression(5, 3, chance)}), "held_out"));
  EXPECT_TRUE(IsRefused(analyze({data}, {data, true}), "laplace_only"));
  EXPECT_TRUE(IsRefused(analyze({data}, {.parameters = {"a"}}), "1 names"));
  EXPECT_TRUE(
      IsRefused(AnalyzeModel(Wide(), {logistic}, {}, {.max_evaluations = 100}),
                "max_evaluations"));
}

}  // namespace
}  // namespace localmass::core
