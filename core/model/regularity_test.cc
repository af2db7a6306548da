#include <cmath>
#include <optional>
#include <string>

#include "core/testing/models.h"
#include "core/testing/posteriors.h"
#include "core/testing/sampled.h"
#include "gtest/gtest.h"
#include "localmass/core/model.h"

namespace localmass::core {
namespace {

ModelAnalysis Analyze(const Measure& prior, std::vector<Factor> factors) {
  return AnalyzeModel(prior, std::move(factors), {},
                      {.relative_tolerance = 0.03})
      .value();
}

ModelAnalysis Analyze(std::vector<Factor> factors) {
  return Analyze(*Normal({}, {2}), std::move(factors));
}

testing::AssertionResult IsIrregular(const ModelAnalysis& found,
                                     const std::string& cause,
                                     std::optional<bool> regular = false) {
  if (found.regular == regular && Warns(found, cause) && !found.asymptotics &&
      found.free_energy && found.losses) {
    return testing::AssertionSuccess();
  }
  testing::AssertionResult result = testing::AssertionFailure();
  for (const Warning& it : found.warnings)
    result << it.code << ": " << it.message << "\n";
  return result;
}

// The likelihood of a mean, greatest at `mean`.
Regression MeanAt(double mean) {
  return {.design = {4, 1, Values(4, 1)},
          .response = {mean - 1, mean + 1, mean - 0.5, mean + 0.5}};
}

TEST(Regularity, FourRowsThatAdmitNoFitAreNotFitted) {
  const ModelAnalysis found =
      Analyze({Regression{Regression::kLogistic,
                          {4, 3, {1, 0, 1, 1, 0, 1, 1, 2, 1, 1, 1, 1}},
                          {1, 1, 0, 0}}});
  EXPECT_TRUE(IsIrregular(found, "COLLINEAR_COLUMNS"));
  EXPECT_FALSE(found.maximum_likelihood);
  EXPECT_TRUE(found.laplace);
}

TEST(Regularity, AMirrorModeIsFoundAndCounted) {
  Chance chance;
  Formula sine = {
      "normal_lpdf(y, a * sin(b * x), 1)", {"a", "b"}, {"x", "y"}, {60, 2}};
  for (int row = 0; row < 60; ++row) {
    const double x = sine.data.values.emplace_back(chance.Between(-10, 10));
    sine.data.values.push_back(2 * std::sin(1.5 * x) + chance.Between(-1, 1));
  }
  for (uint64_t seed = 0; seed < 6; ++seed) {
    const ModelAnalysis found =
        AnalyzeModel(*Normal({}, {5}), {sine}, {.temper = false},
                     {.relative_tolerance = 0.03, .seed = seed})
            .value();
    EXPECT_TRUE(IsIrregular(found, "EQUAL_MODES"));
    // By symmetry. One mode alone has a mean near 2 or -2.
    EXPECT_NEAR(found.posterior_mean.value_or(PointEstimate{{kInf}}).point[0],
                0, 0.2);
  }
}

TEST(Regularity, AMixtureHasNoMaximumUnlessItsScaleIsBoundedBelow) {
  Chance chance;
  Formula mixture = {"log_mix(0.5, normal_lpdf(y, m, s), normal_lpdf(y, 0, 1))",
                     {"m", "s"},
                     {"y"},
                     {60, 1}};
  for (int row = 0; row < 60; ++row) {
    mixture.data.values.push_back(5 * (row % 2) + chance.Between(-1.5, 1.5));
  }
  const auto with_scale = [&](const Measure& prior) {
    return Analyze(*Product({*Normal({0}, {10}), prior}), {mixture});
  };
  const ModelAnalysis unbounded = with_scale(*LogNormal({0}, {1}));
  EXPECT_TRUE(IsIrregular(unbounded, "NO_OPTIMUM"));
  EXPECT_FALSE(unbounded.maximum_likelihood);
  EXPECT_EQ(with_scale(*Uniform({0.2}, {5})).regular, true);
}

TEST(Regularity, ALikelihoodThatRisesTowardsAFarMaximumIsBounded) {
  for (const char* text :
       {"normal_lpdf(y, m, s)", "student_t_lpdf(y, 30, m, s)"}) {
    for (const double level : {170.0, 500.0}) {
      Values y;
      for (int row = 0; row < 20; ++row) y.push_back(level + row - 9.5);
      const ModelAnalysis found =
          Analyze(*Product({*Normal({level}, {50}), *LogNormal({2}, {1})}),
                  {OverValues(text, {"m", "s"}, y)});
      ASSERT_EQ(found.regular, true) << text << " at " << level;
      EXPECT_NEAR(found.maximum_likelihood->point[0], level, 1e-6);
    }
  }
}

// The outcome is the side of a plane. `ties` rows on it have both outcomes.
Regression Separated(int64_t columns, int ties, Chance& chance) {
  Values normal(columns);
  for (double& it : normal) it = chance.Signed(std::ceil(chance.Between(0, 3)));
  normal.back() = 1;
  Regression data{Regression::kLogistic, {0, columns}};
  const double unit = chance.OneOf({1.0 / 1024, 1.0, 128.0});
  for (int row = 0; row < 30 + ties; ++row) {
    Values x(columns);
    double side = 0;
    for (int64_t j = 0; j + 1 < columns; ++j) {
      x[j] = j == 0 ? 1 : std::round(chance.Between(-40, 40)) / 8;
      side += normal[j] * x[j];
    }
    const double margin = row < ties ? 0 : chance.Signed(chance.Decades(-2, 1));
    x.back() = (margin - side) * unit;
    for (const bool outcome : {false, true}) {
      if (margin != 0 && outcome != (margin > 0)) continue;
      data.design.values.insert(data.design.values.end(), x.begin(), x.end());
      data.response.push_back(outcome ? 1 : 0);
      ++data.design.rows;
    }
  }
  return data;
}

TEST(Regularity, AnySeparationIsNamed) {
  Chance chance;
  for (int trial = 0; trial < 30; ++trial) {
    const int ties = chance.OneOf({0, 1, 2, 8});
    const ModelAnalysis found =
        Analyze({Separated(2 + trial % 4, ties, chance)});
    EXPECT_TRUE(IsIrregular(found, "SEPARATION")) << trial << " " << ties;
    EXPECT_FALSE(found.maximum_likelihood);
  }
}

TEST(Regularity, TheSlightestOverlapIsNoSeparation) {
  const ModelAnalysis found =
      Analyze({Regression{Regression::kLogistic,
                          {6, 2, {1, -2, 1, -1, 1, 1e-3, 1, -1e-3, 1, 1, 1, 2}},
                          {0, 0, 0, 1, 1, 1}}});
  EXPECT_EQ(found.regular, true);
}

TEST(Regularity, AGroupWithNoCountsIsSeparated) {
  const Regression data{
      Regression::kPoisson, {4, 2, {1, 0, 1, 0, 1, 1, 1, 1}}, {3, 5, 0, 0}};
  EXPECT_TRUE(IsIrregular(Analyze({data}), "SEPARATION"));
  EXPECT_TRUE(IsIrregular(Analyze({AsFormula(data)}), "NO_OPTIMUM"));
}

TEST(Regularity, CollinearColumnsAreNamed) {
  Chance chance;
  Regression data = RandomRegression(30, 4, chance);
  for (size_t row = 0; row < 30; ++row) {
    double* x = &data.design.values[4 * row];
    x[3] = 0.1 * x[0] - 7 * x[2];
  }
  const ModelAnalysis found = *AnalyzeModel(
      *Normal({}, {}), {data}, {.parameters = {"age", "dose", "mass", "sum"}});
  ASSERT_TRUE(IsIrregular(found, "COLLINEAR_COLUMNS"));
  const std::string& message = found.warnings[0].message;
  for (const std::string name : {"age", "dose", "mass", "sum"})
    EXPECT_EQ(absl::StrContains(message, name), name != "dose") << message;
  EXPECT_TRUE(IsIrregular(Analyze({AsFormula(data)}), "SINGULAR_HESSIAN"));
  EXPECT_TRUE(IsIrregular(Analyze({RandomRegression(2, 3, chance)}),
                          "COLLINEAR_COLUMNS"));
}

TEST(Regularity, AFormulasFaultsAreNamed) {
  const Values y = {0.7, 1.9, 1.2, 0.4, 1.6};
  EXPECT_TRUE(
      IsIrregular(Analyze({OverValues("normal_lpdf(y, w^2, 1)", {"w"}, y)}),
                  "EQUAL_MODES"));
  EXPECT_TRUE(IsIrregular(
      Analyze({OverValues("normal_lpdf(y, u * v, 1)", {"u", "v"}, y)}),
      "SINGULAR_HESSIAN"));
  EXPECT_TRUE(IsIrregular(
      Analyze({OverValues("double_exponential_lpdf(y, w, 1)", {"w"}, y)}),
      "ROUGH_OPTIMUM"));
  EXPECT_TRUE(
      IsIrregular(Analyze(*Gamma({2}, {1}),
                          {OverValues("uniform_lpdf(y, 0, w)", {"w"}, y)}),
                  "BOUNDARY_OPTIMUM"));
}

TEST(Regularity, AMixturesLabelsCanBeSwapped) {
  const Formula mixture =
      OverValues("log_mix(0.5, normal_lpdf(y, u, 1), normal_lpdf(y, v, 1))",
                 {"u", "v"}, {-2.5, -2, -1.7, 1.6, 2, 2.9});
  const ModelAnalysis found = Analyze({mixture});
  EXPECT_TRUE(IsIrregular(found, "EQUAL_MODES"));
  EXPECT_TRUE(Warns(found, "SEVERAL_MAPS"));
}

TEST(Regularity, AWallMattersOnlyWhereItHoldsTheOptimum) {
  const Constraint positive{HalfSpace{{1}, 0}};
  EXPECT_TRUE(IsIrregular(Analyze({MeanAt(-1), positive}), "BOUNDARY_OPTIMUM"));
  const ModelAnalysis inside = Analyze({MeanAt(3), positive});
  EXPECT_EQ(inside.regular, true);
  EXPECT_NEAR(inside.maximum_likelihood->point[0], 3, 1e-9);
}

TEST(Regularity, ThePriorIsJudgedAtTheOptimum) {
  const Measure spike = *SpikeAndSlab({0.5}, *Normal({}, {3}));
  const Measure horseshoe = *Horseshoe({}, {});
  EXPECT_TRUE(IsIrregular(Analyze(*Gamma({2}, {1}), {MeanAt(-1)}),
                          "PRIOR_ZERO_AT_OPTIMUM"));
  EXPECT_TRUE(IsIrregular(Analyze(*Uniform({0}, {1}), {MeanAt(1)}),
                          "PRIOR_JUMPS_AT_OPTIMUM"));
  EXPECT_TRUE(
      IsIrregular(Analyze(spike, {MeanAt(0)}), "PRIOR_ATOM_AT_OPTIMUM"));
  EXPECT_TRUE(IsIrregular(Analyze(horseshoe, {MeanAt(0)}),
                          "PRIOR_INFINITE_AT_OPTIMUM"));
  EXPECT_TRUE(IsIrregular(Analyze(spike, {MeanAt(0.5)}),
                          "PRIOR_ATOM_NEAR_OPTIMUM", std::nullopt));
  EXPECT_TRUE(IsIrregular(Analyze(horseshoe, {MeanAt(0.5)}),
                          "PRIOR_INFINITE_NEAR_OPTIMUM", std::nullopt));
  EXPECT_EQ(Analyze(spike, {MeanAt(4)}).regular, true);
  EXPECT_EQ(Analyze(horseshoe, {MeanAt(4)}).regular, true);
  EXPECT_EQ(Analyze(*Laplace({}, {}), {MeanAt(0)}).regular, true);
}

}  // namespace
}  // namespace localmass::core
