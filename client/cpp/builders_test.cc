#include "localmass/builders.h"

#include <gtest/gtest.h>

#include <Eigen/Core>
#include <array>

#include "client/testing/matchers.h"

namespace localmass {
namespace {

using ::localmass::client_testing::IsProto;
using ::testing::ElementsAre;

TEST(Builders, PutEachParameterInItsField) {
  EXPECT_THAT(Normal(1, 2), IsProto("normal {loc: 1 scale: 2}"));
  EXPECT_THAT(Laplace(1, 2), IsProto("laplace {loc: 1 scale: 2}"));
  EXPECT_THAT(Cauchy(1, 2), IsProto("cauchy {loc: 1 scale: 2}"));
  EXPECT_THAT(Horseshoe(1, 2), IsProto("horseshoe {loc: 1 scale: 2}"));
  EXPECT_THAT(LogNormal(1, 2), IsProto("log_normal {loc: 1 scale: 2}"));
  EXPECT_THAT(StudentT(3, 1, 2), IsProto("student_t {dof: 3 loc: 1 scale: 2}"));
  EXPECT_THAT(HalfNormal(2), IsProto("half_normal {scale: 2}"));
  EXPECT_THAT(HalfCauchy(2), IsProto("half_cauchy {scale: 2}"));
  EXPECT_THAT(HalfStudentT(3, 2), IsProto("half_student_t {dof: 3 scale: 2}"));
  EXPECT_THAT(Exponential(2), IsProto("exponential {rate: 2}"));
  EXPECT_THAT(InverseGamma(3, 2), IsProto("inverse_gamma {shape: 3 scale: 2}"));
  EXPECT_THAT(LogUniform(1, 2), IsProto("log_uniform {lower: 1 upper: 2}"));
  EXPECT_THAT(Truncated(Atom(1), 0),
              IsProto("truncated {measure {atom {location: 1}} lower: 0}"));
  EXPECT_THAT(Independent(Atom(1)),
              IsProto("independent {atom {location: 1}}"));
  EXPECT_THAT(Uniform(1, 2), IsProto("uniform {lower: 1 upper: 2}"));
  EXPECT_THAT(Gamma(1, 2), IsProto("gamma {shape: 1 rate: 2}"));
  EXPECT_THAT(Beta(1, 2), IsProto("beta {alpha: 1 beta: 2}"));
  EXPECT_THAT(HardConcrete(1, 2), IsProto("hard_concrete {logit: 1 scale: 2}"));
  EXPECT_THAT(Radial({0, 1}, 2, -1, 3),
              IsProto("radial {center: [0, 1] exponent: 2 log_exponent: -1 "
                      "max_radius: 3}"));
}

TEST(Builders, MakeALogDensityAndAContrast) {
  EXPECT_THAT(
      Contrast(LogDensity(2), {1, -1}),
      IsProto(
          "contrast {measure {log_density {dimension: 2}} weights: [1, -1]}"));
  EXPECT_THAT(
      LogDensity(2, Draws({}), 0, {1, 2}, 3),
      IsProto("log_density {model: 3 dimension: 2 lower: 0 upper: [1, 2] "
              "start {draws {values {}}}}"));
}

TEST(Builders, NestMeasures) {
  EXPECT_THAT(WithDimension(SpikeAndSlab(0.5, Atom(1)), 4),
              IsProto("dimension: 4 spike_and_slab {spike_weight: 0.5 slab "
                      "{atom {location: 1}}}"));
  EXPECT_THAT(Mixture({1, 3}, {Atom(0), Product({Atom(2)})}),
              IsProto(R"(mixture {
    weights: [1, 3]
    components {atom {location: 0}}
    components {product {factors {atom {location: 2}}}}})"));
}

TEST(Builders, DescribePosteriors) {
  const v1::Matrix x = ToMatrix(Eigen::MatrixXd{{2}});
  const std::string data = " {rows: 1 columns: 1 values: 2}}";
  const std::string design = " response: 1 design" + data;
  EXPECT_THAT(
      GaussianRegression(x, 1, 3),
      IsProto("regression {family: FAMILY_GAUSSIAN noise_scale: 3" + design));
  EXPECT_THAT(LogisticRegression(x, 1),
              IsProto("regression {family: FAMILY_LOGISTIC" + design));
  EXPECT_THAT(PoissonRegression(x, 1),
              IsProto("regression {family: FAMILY_POISSON" + design));
  EXPECT_THAT(
      Formula("w * x", {"w"}, {"x"}, x),
      IsProto(
          "formula {log_likelihood: 'w * x' parameters: 'w' columns: 'x' data" +
          data));
  EXPECT_THAT(Posterior(Atom(1), {PowerLog(2, 3, 4), HalfSpace(5, 6, 7),
                                  Inequality("w", {"w"}, 8)}),
              IsProto(R"(posterior {prior {atom {location: 1}}
                factors {power_log {center: 2 power: 3 log_power: 4}}
                factors {constraint {half_space {normal: 5 offset: 6} temperature: 7}}
                factors {constraint {inequality {expression: "w" parameters: "w"} temperature: 8}}})"));
}

TEST(Builders, DescribeDraws) {
  v1::Measure draws =
      Draws(ToMatrix(Eigen::Vector3d(1, 2, 3)), {2, 1}, {0, 0, -1});
  AddVariable(draws, "w", {1});
  EXPECT_THAT(Pooled(Marginal(draws, {0})), IsProto(R"(pooled {marginal {
    coordinates: 0
    measure {
      draws {values {rows: 3 columns: 1 values: [1, 2, 3]}
             chain_lengths: [2, 1] log_weights: [0, 0, -1]}
      variables {name: "w" shape: 1}}}})"));
}

TEST(Builders, TakeContainersAndEigenExpressions) {
  const auto values = [](const Numbers& numbers) {
    return std::vector<double>(numbers.begin(), numbers.end());
  };
  const Eigen::Matrix2d matrix{{1, 2}, {3, 4}};
  EXPECT_THAT(values({}), ElementsAre());
  EXPECT_THAT(values(0), ElementsAre(0));
  EXPECT_THAT(values({0, 0}), ElementsAre(0, 0));
  EXPECT_THAT(values(std::array{1.5F, 2.5F}), ElementsAre(1.5, 2.5));
  EXPECT_THAT(values(matrix.row(1)), ElementsAre(3, 4));
  EXPECT_THAT(values(matrix * Eigen::Vector2d(1, 1)), ElementsAre(3, 7));
  EXPECT_THAT(values(matrix.diagonal().array().square()), ElementsAre(1, 16));
}

TEST(Builders, WriteMatricesRowByRowInEitherStorageOrder) {
  const Eigen::MatrixXd by_column{{1, 2, 3}, {4, 5, 6}};
  const Eigen::Matrix<double, 2, 3, Eigen::RowMajor> by_row = by_column;
  const std::string expected = "rows: 2 columns: 3 values: [1, 2, 3, 4, 5, 6]";
  EXPECT_THAT(ToMatrix(by_column), IsProto(expected));
  EXPECT_THAT(ToMatrix(by_row), IsProto(expected));
  const v1::Matrix matrix = ToMatrix(by_row);
  EXPECT_THAT(GaussianFromFactor({7, 8}, matrix),
              IsProto("gaussian {mean: [7, 8] factor {" + expected + "}}"));
  EXPECT_THAT(GaussianFromCovariance(0, matrix).gaussian().covariance(),
              IsProto(expected));
  EXPECT_THAT(GaussianFromPrecision(0, matrix).gaussian().precision(),
              IsProto(expected));
  EXPECT_THAT(GaussianFromLowRankCovariance(0, {1, 2}, matrix),
              IsProto("gaussian {mean: 0 low_rank_covariance {diagonal: [1, 2] "
                      "factor {" +
                      expected + "}}}"));
  EXPECT_THAT(GaussianFromLowRankPrecision(0, 1, {}, matrix)
                  .gaussian()
                  .low_rank_precision()
                  .middle(),
              IsProto(expected));
}

TEST(GeometricRadii, KeepTheirEndsAndSpanAllDoubles) {
  EXPECT_THAT(GeometricRadii(1e-3, 1, 4), ElementsAre(1e-3, 1e-2, 0.1, 1));
  EXPECT_THAT(GeometricRadii(1e300, 1e-300, 3), ElementsAre(1e300, 1, 1e-300));
  EXPECT_THAT(GeometricRadii(0.3, 2, 1), ElementsAre(0.3));
  EXPECT_THAT(GeometricRadii(1, 2, -1), ElementsAre());
}

TEST(Builders, MakeDerivedMeasuresAndLosses) {
  EXPECT_THAT(Derived(Atom(0), {{"d", "w[0] - 1"}, {"e", "exp(d)"}}),
              IsProto(R"(derived {measure {atom {location: 0}}
                  quantities {name: "d" formula: "w[0] - 1"}
                  quantities {name: "e" formula: 'exp(d)'}})"));
  EXPECT_THAT(
      FormulaLoss("(a * b)^2", {"a", "b"}),
      IsProto("formula {text: '(a * b)^2' parameters: ['a', 'b']} scale: 1"));
  EXPECT_THAT(ModelLoss(3, 0.5, 2),
              IsProto("log_density {model: 2 dimension: 3} scale: 0.5"));
}

}  // namespace
}  // namespace localmass
