#include "core/testing/low_rank.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/testing/expect.h"
#include "gtest/gtest.h"
#include "localmass/core/audit.h"
#include "localmass/core/derived.h"
#include "localmass/core/mass_index.h"
#include "localmass/core/posterior.h"
#include "localmass/core/re_kl.h"
#include "localmass/core/thread_pool.h"

namespace localmass::core {
namespace {

constexpr auto kNoMethod = absl::StatusCode::kUnimplemented;

Measure OfCovariance(const LowRank& matrix, const Values& mean = {}) {
  return GaussianFromLowRankCovariance(mean, matrix).value();
}

Measure DenseTwin(const LowRank& matrix, const Values& mean = {}) {
  return GaussianFromCovariance(mean, DenseMatrixOf(matrix)).value();
}

// The values must agree, and the intervals overlap.
void ExpectSameMasses(const Measure& low_rank, const Measure& known,
                      const Balls& balls, double tolerance = 1e-10) {
  const auto found = ComputeBallMass(low_rank, balls);
  ASSERT_TRUE(found.ok()) << found.status();
  const BallMasses right = ComputeBallMass(known, balls).value();
  for (size_t k = 0; k < balls.radii.size(); ++k) {
    SCOPED_TRACE(balls.radii[k]);
    const Estimate& a = found->masses[k].log_mass;
    const Estimate& b = right.masses[k].log_mass;
    if (std::isinf(b.value)) {
      EXPECT_EQ(a.value, b.value);
      continue;
    }
    EXPECT_NEAR(a.value, b.value, tolerance * std::max(1.0, -b.value));
    EXPECT_LE(a.lower, b.upper);
    EXPECT_GE(a.upper, b.lower);
    EXPECT_LE(a.upper - a.lower, 1e4 * tolerance * std::max(1.0, -b.value));
  }
}

double ExponentAt(const Measure& measure, const Values& center) {
  const MassIndex index = DeriveMassIndex(measure, center).value();
  return index.exponent ? index.exponent->value : kInf;
}

template <typename Answer>
bool WarnsOfSinglePrecision(const absl::StatusOr<Answer>& answer) {
  return std::ranges::count(answer.value().warnings, "SINGLE_PRECISION",
                            &Warning::code) == 1;
}

TEST(LowRankTest, AgreesWithTheDenseMethodIn500Dimensions) {
  LowRank matrix = RandomLowRank(500, 20, 1);
  matrix.diagonal[7] = matrix.diagonal[300] = 0;
  matrix.diagonal[8] = 1e-30;
  const Values mean = NormalValues(500, 1, 2);
  const Measure low_rank = OfCovariance(matrix, mean);
  const Measure dense = DenseTwin(matrix, mean);
  const Values radii = {1e-200, 1e-3, 1, 20, 45, 55, 65, 100, 300, 1e9};
  ExpectSameMasses(low_rank, dense, {{}, radii});
  ExpectSameMasses(low_rank, dense, {mean, radii});
}

TEST(LowRankTest, TakesAnIndefiniteMiddleInEitherMatrix) {
  LowRank matrix = RandomLowRank(150, 6, 3);
  matrix.middle = IndefiniteMiddle(150, 6);
  const Balls balls = {NormalValues(150, 1, 4), {1e-30, 1, 15, 25, 40, 90}};
  ExpectSameMasses(OfCovariance(matrix), DenseTwin(matrix), balls);
  ExpectSameMasses(GaussianFromLowRankPrecision({}, matrix).value(),
                   GaussianFromPrecision({}, DenseMatrixOf(matrix)).value(),
                   balls);
}

// Each variance comes twice. A column along one pair's sum changes that axis
// alone.
TEST(LowRankTest, MatchesAKnownSpectrumInManyDimensions) {
  constexpr int64_t kDimension = 10'000;
  LowRank matrix{Values(kDimension), {kDimension, 2, Values(2 * kDimension)}};
  Values scales(kDimension);
  for (int64_t i = 0; i < kDimension; ++i) {
    scales[i] = std::exp(static_cast<double>(i - i % 2) / -2000);
    matrix.diagonal[i] = scales[i] * scales[i];
  }
  matrix.middle = {2, 2, {-0.45, 0, 0, 8}};
  Values& factor = matrix.factor.values;
  factor[0] = factor[2] = factor[2 * 5000 + 1] = factor[2 * 5001 + 1] = 1;
  scales[0] = std::sqrt(0.1);
  scales[5000] = std::sqrt(matrix.diagonal[5000] + 16);
  Values turned(kDimension, 0.1);
  turned[0] = turned[5000] = 0.1 * std::sqrt(2);
  turned[1] = turned[5001] = 0;
  ExpectSameMasses(OfCovariance(matrix, {0.1}), Normal(turned, scales).value(),
                   {{}, {1e-100, 1, 30, 33.4, 35, 60}});
}

TEST(LowRankTest, ManyZerosOnTheDiagonalLowerTheRank) {
  // The first three coordinates move as one, and the last not at all.
  const LowRank matrix{{0, 0, 0, 2, 0},
                       {5, 2, {1, 1, 2, 2, -2, -2, 1, 0, 0, 0}}};
  const Measure gaussian = OfCovariance(matrix);
  EXPECT_EQ(ExponentAt(gaussian, {1, 2, -2, 7, 0}), 2);
  EXPECT_EQ(ExponentAt(gaussian, {1, 2, 2, 7, 0}), kInf);
  EXPECT_EQ(ExponentAt(gaussian, {0, 0, 0, 0, 1e-3}), kInf);
  for (const Values& center : {Values{1, 2, -2, 7, 0}, Values{0.5}})
    ExpectSameMasses(gaussian, DenseTwin(matrix),
                     {center, {1e-50, 0.5, 2, 30}});
}

TEST(LowRankTest, ANegativePartCanHoldASumAtZero) {
  constexpr int64_t kDimension = 2000;
  const auto centered = [&](double share) {
    return GaussianFromLowRankCovariance(
        {}, {{1},
             {kDimension, 1, Values(kDimension, 1)},
             Matrix{1, 1, {-share / kDimension}}});
  };
  const Measure gaussian = centered(1).value();
  EXPECT_EQ(ExponentAt(gaussian, {}), kDimension - 1);
  EXPECT_EQ(ExponentAt(gaussian, {0.01}), kInf);
  const Measure known =
      Product({Atom({}).value(),
               WithDimension(Normal({}, {}).value(), kDimension - 1).value()})
          .value();
  ExpectSameMasses(gaussian, known, {{}, {1e-40, 1, 44, 50}});
  EXPECT_TRUE(
      WarnsOfSinglePrecision(DeriveMassIndex(centered(1 + 1e-7).value(), {})));
  EXPECT_TRUE(IsRefused(centered(1.001), "positive semi-definite"));
}

TEST(LowRankTest, AClampedDiagonalKeepsTheFullRank) {
  LowRank matrix = RandomLowRank(30, 2, 5);
  std::fill_n(matrix.diagonal.begin(), 10, 1e-30);
  const Measure clamped = OfCovariance(matrix);
  EXPECT_EQ(ExponentAt(clamped, {1}), 30);
  std::fill_n(matrix.diagonal.begin(), 10, 0);
  ExpectSameMasses(clamped, DenseTwin(matrix), {{}, {1e-4, 1, 10}});
  ExpectSameMasses(clamped, DenseTwin(matrix), {{0.1}, {1, 10}});
}

TEST(LowRankTest, ServesMarginalsPoolsAndProducts) {
  LowRank matrix = RandomLowRank(12, 3, 6);
  matrix.diagonal[4] = 0;
  const Values mean = NormalValues(12, 1, 7);
  const Measure low_rank = GaussianFromLowRankPrecision(mean, matrix).value();
  const Measure dense =
      GaussianFromPrecision(mean, DenseMatrixOf(matrix)).value();
  const Balls balls = {{}, {1e-9, 0.5, 4}};
  for (const std::vector<int64_t>& kept :
       {std::vector<int64_t>{4}, {9, 4}, {0, 1, 2, 3, 5, 11}}) {
    ExpectSameMasses(Marginal(low_rank, kept).value(),
                     Marginal(dense, kept).value(), balls);
  }
  ExpectSameMasses(Pooled(low_rank).value(), Pooled(dense).value(), balls);
  const Measure rest = WithDimension(Normal({1}, {0.1}).value(), 70).value();
  ExpectSameMasses(
      Product({low_rank, rest, Atom({1}).value(), low_rank}).value(),
      Product({dense, rest, Atom({1}).value(), dense}).value(),
      {{}, {0.5, 2, 10, 40}});
}

TEST(LowRankTest, OtherCallsTakeTheDenseFormWhereItIsSmall) {
  const LowRank matrix = RandomLowRank(4, 2, 8);
  const Measure normal = Normal(Values(4, 0.5), {}).value();
  std::vector<Values> answers;
  for (const Measure& gaussian : {OfCovariance(matrix), DenseTwin(matrix)}) {
    const Regression data{.family = Regression::kGaussian,
                          .design = {1, 4, {1, 2, 3, 4}},
                          .response = {1}};
    answers.push_back(
        {ComputeReKlBounds(gaussian, normal, {{}, {1}})
             .value()
             .balls[0]
             .approximation_to_target.log_divergence,
         LogMassOf(Posterior(gaussian, {data}).value(), {}, 1).value,
         LogMassOf(Derive(gaussian, {}, {{"d", "w[0] - w[3]"}}).value(), {}, 1)
             .value,
         LogMassOf(gaussian, {}, 1, Norm::kMaximum).value});
  }
  for (size_t k = 0; k < answers[0].size(); ++k)
    EXPECT_NEAR(answers[0][k], answers[1][k], 1e-9) << k;

  const Measure large = OfCovariance(RandomLowRank(1025, 1, 9));
  const Measure wide = WithDimension(Normal({}, {}).value(), 1025).value();
  EXPECT_TRUE(IsRefused(ComputeReKlBounds(large, wide, {{}, {1}}),
                        "1024 dimensions", kNoMethod));
  EXPECT_TRUE(IsRefused(ComputeBallMass(large, {{}, {1}, Norm::kMaximum}),
                        "1024 dimensions", kNoMethod));
  EXPECT_TRUE(ComputeReKlBounds(large, OfCovariance(RandomLowRank(1025, 1, 9)),
                                {{}, {1}})
                  .ok());
}

TEST(LowRankTest, AnAuditSeesThatMeanFieldLosesTheDependence) {
  const LowRank matrix{Values(6, 0.01), {6, 1, Values(6, 1)}};
  const Measure mean_field = Normal({}, Values(6, std::sqrt(1.01))).value();
  const Audit lost =
      AuditCoordinates(OfCovariance(matrix), mean_field, {}).value();
  EXPECT_EQ(lost.verdict, Verdict::kKept);
  EXPECT_EQ(
      lost.dependence->verdict,
      AuditCoordinates(DenseTwin(matrix), mean_field, {})->dependence->verdict);
  EXPECT_NE(lost.dependence->verdict.value(), Verdict::kKept);
  EXPECT_EQ(AuditCoordinates(OfCovariance(matrix), DenseTwin(matrix), {})
                ->dependence->verdict,
            Verdict::kKept);
}

TEST(LowRankTest, AWideFactorTakesTheDenseForm) {
  const LowRank matrix = RandomLowRank(20, 60, 12);
  const Balls balls = {{0.3}, {0.1, 10}};
  EXPECT_FALSE(absl::StrContains(
      ComputeBallMass(OfCovariance(matrix), balls)->method, "Woodbury"));
  ExpectSameMasses(OfCovariance(matrix), DenseTwin(matrix), balls);
}

TEST(LowRankTest, ADiagonalWithZerosNeedsNoMatrix) {
  constexpr int64_t kDimension = 200'000;
  Values diagonal(kDimension, 4);
  diagonal[5] = 0;
  const Measure gaussian =
      OfCovariance({diagonal, {kDimension, 1, Values(kDimension)}});
  EXPECT_EQ(ExponentAt(gaussian, {}), kDimension - 1);
  ExpectSameMasses(Marginal(gaussian, {5, 6}).value(), Normal({}, {2}).value(),
                   {{}, {1}});
}

TEST(LowRankTest, ThreadsChangeNoBit) {
  const Measure gaussian = OfCovariance(RandomLowRank(3000, 4, 10), {0.1});
  const Balls balls{.automatic_radii = 4};
  ThreadPool pool(3);
  const BallMasses alone = ComputeBallMass(gaussian, balls).value();
  const BallMasses shared =
      ComputeBallMass(gaussian, balls, {.pool = &pool}).value();
  for (size_t k = 0; k < 4; ++k)
    EXPECT_EQ(alone.masses[k].log_mass.value, shared.masses[k].log_mass.value);
  EXPECT_GT(alone.masses[3].log_mass.value, -1e-3);
}

TEST(LowRankTest, NamesWhatIsWrong) {
  const Matrix factor{2, 2, {1, 0, 1, 1}};
  const auto covariance = [](const LowRank& matrix) {
    return GaussianFromLowRankCovariance({}, matrix);
  };
  EXPECT_TRUE(IsRefused(covariance({{1, -1}, factor}),
                        "low_rank_covariance.diagonal[1] is -1"));
  EXPECT_TRUE(IsRefused(covariance({{}, factor}), "diagonal has 0 values"));
  EXPECT_TRUE(IsRefused(covariance({{1}, {}}), "factor has 0 rows"));
  EXPECT_TRUE(IsRefused(covariance({{1}, factor, Matrix{1, 1, {1}}}), "2 x 2"));
  EXPECT_TRUE(IsRefused(
      covariance({{1}, factor, Matrix{2, 2, {1, 0, 0.01, 1}}}), "symmetric"));
  EXPECT_TRUE(IsRefused(covariance({{1}, factor, Matrix{2, 2, {1, 0, 0, -3}}}),
                        "semi-definite"));
  EXPECT_TRUE(IsRefused(GaussianFromLowRankCovariance({1, 2, 3}, {{1}, factor}),
                        "mean"));
  for (const LowRank& singular :
       {LowRank{{0}, {2, 1, {1, 1}}}, LowRank{{1, 0}, {2, 1, {1, 0}}},
        LowRank{{2}, {2, 1, {1, 1}}, Matrix{1, 1, {-1}}}}) {
    EXPECT_TRUE(IsRefused(GaussianFromLowRankPrecision({}, singular),
                          "positive definite"));
  }
}

TEST(SinglePrecisionTest, ARoundedCovarianceKeepsItsRankAndWarns) {
  LowRank exact = RandomLowRank(20, 3, 11);
  std::ranges::fill(exact.diagonal, 0);
  Matrix rounded = DenseMatrixOf(exact);
  for (double& value : rounded.values) value = static_cast<float>(value);
  const Measure gaussian = GaussianFromCovariance({}, rounded).value();
  EXPECT_EQ(ExponentAt(gaussian, {}), 3);
  const Balls balls = {{}, {1e-6, 1, 20}};
  ExpectSameMasses(gaussian, GaussianFromFactor({}, exact.factor).value(),
                   balls, 1e-6);
  for (const Measure& measure :
       {gaussian, Marginal(gaussian, {2}).value(), Pooled(gaussian).value(),
        Derive(gaussian, {}, {{"d", "w[0] - w[3]"}}).value()}) {
    EXPECT_TRUE(WarnsOfSinglePrecision(ComputeBallMass(measure, balls)));
  }
  EXPECT_TRUE(WarnsOfSinglePrecision(AuditCoordinates(gaussian, gaussian, {})));
  EXPECT_TRUE(IsRefused(GaussianFromPrecision({}, rounded), "singular"));
}

TEST(SinglePrecisionTest, AnAsymmetryEntersTheInterval) {
  const auto precision = [](double above, double below) {
    return GaussianFromPrecision({1, 0}, {2, 2, {1, above, below, 1}});
  };
  const Measure rounded = precision(0.99, 0.990'001).value();
  EXPECT_TRUE(WarnsOfSinglePrecision(DeriveMassIndex(rounded, {})));
  for (const double entry : {0.99, 0.990'001}) {
    const Measure exact = precision(entry, entry).value();
    ExpectSameMasses(rounded, exact, {{}, {0.1, 5}}, 1e-4);
    ExpectSameMasses(Marginal(rounded, {0}).value(),
                     Marginal(exact, {0}).value(), {{}, {0.1, 5}}, 1e-4);
  }
  EXPECT_TRUE(IsRefused(precision(0.5, 0.5001), "symmetric"));
  EXPECT_TRUE(IsRefused(
      GaussianFromCovariance(
          {}, {3, 3, {1, -0.5001, -0.5, -0.5001, 1, -0.5, -0.5, -0.5, 1}}),
      "semi-definite"));
}

}  // namespace
}  // namespace localmass::core
