// Credible intervals and P(w > 0), against closed forms and Simpson's rule.
#include <cmath>
#include <functional>

#include "absl/strings/match.h"
#include "core/testing/models.h"
#include "core/testing/sampled.h"
#include "gtest/gtest.h"
#include "localmass/core/model.h"

namespace localmass::core {
namespace {

using Distribution = std::function<double(double)>;

// The least x from -50 to 50 at which the function reaches the probability.
double InverseOf(const Distribution& below, double probability) {
  double low = -50;
  double high = 50;
  for (int step = 0; step < 48; ++step) {
    const double middle = (low + high) / 2;
    (below(middle) < probability ? low : high) = middle;
  }
  return high;
}

void ExpectMarginal(const MarginalSummary& found, const Distribution& below,
                    double tolerance) {
  EXPECT_TRUE(Holds(found.lower, InverseOf(below, 0.025), tolerance));
  EXPECT_TRUE(Holds(found.median, InverseOf(below, 0.5), tolerance));
  EXPECT_TRUE(Holds(found.upper, InverseOf(below, 0.975), tolerance));
  EXPECT_TRUE(Holds(found.probability_positive, 1 - below(0), tolerance));
}

// One row for each coordinate, with unit noise.
Regression DirectRows(const Values& y) {
  const auto d = std::ssize(y);
  Regression rows{.design = {d, d, Values(d * d)}, .response = y};
  for (int64_t j = 0; j < d; ++j) rows.design.values[j * d + j] = 1;
  return rows;
}

// After one such row, from a prior that is `spike` at 0 and otherwise N(0, 1).
Distribution AfterRow(double y, double spike) {
  const double root = std::sqrt(2.0);
  const double atom = spike * Bell(y);
  const double slab = (1 - spike) * Bell(y / root) / root;
  return [=](double x) {
    return ((x >= 0 ? atom : 0) + slab * Phi((x - y / 2) * root)) /
           (atom + slab);
  };
}

// The same rows, in a form that has no closed posterior.
Formula DirectRowsAsFormula(double first, double second) {
  return {"normal_lpdf(y, x * a + (1 - x) * b, 1)",
          {"a", "b"},
          {"x", "y"},
          {2, 2, {1, first, 0, second}}};
}

TEST(Marginals, OfAGaussianAreExactButNeverCertain) {
  const ModelAnalysis found =
      *AnalyzeModel(*Normal({}, {}), {DirectRows({1, 100, -100})});
  ASSERT_EQ(found.marginals.size(), 3);
  ExpectMarginal(found.marginals[0], AfterRow(1, 0), 1e-10);
  EXPECT_LT(found.marginals[1].probability_positive.lower, 1);
  EXPECT_GT(found.marginals[2].probability_positive.upper, 0);
  EXPECT_TRUE(
      AnalyzeModel(*Normal({}, {}), {DirectRows({1})}, {.laplace_only = true})
          ->marginals.empty());
}

TEST(Marginals, CountAtomsInClosedFormAndBySampling) {
  const Measure prior = *SpikeAndSlab({0.5}, *Normal({}, {}));
  const ModelAnalysis closed = *AnalyzeModel(prior, {DirectRows({0.5, 3})});
  const ModelAnalysis sampled =
      *AnalyzeModel(prior, {DirectRowsAsFormula(0.5, 3)}, {.temper = false});
  for (const ModelAnalysis* found : {&closed, &sampled}) {
    const double tolerance = found == &closed ? 1e-7 : 0.08;
    ExpectMarginal(found->marginals.at(0), AfterRow(0.5, 0.5), tolerance);
    ExpectMarginal(found->marginals.at(1), AfterRow(3, 0.5), tolerance);
    EXPECT_EQ(found->marginals[0].median.lower, 0);
    EXPECT_EQ(found->marginals[0].median.upper, 0);
  }
}

TEST(Marginals, OnTheLineComeFromQuadrature) {
  // A gamma(1, 2) prior and the counts 0 and 1 give gamma(2, 4).
  const ModelAnalysis found = *AnalyzeModel(
      *Gamma({1}, {2}), {OverValues("poisson_lpmf(y, rate)", {"rate"}, {0, 1})},
      {.temper = false});
  ExpectMarginal(
      found.marginals.at(0),
      [](double x) { return x > 0 ? 1 - (1 + 4 * x) * std::exp(-4 * x) : 0; },
      1e-7);
  EXPECT_EQ(found.marginals[0].probability_positive.lower, 1);
}

TEST(Marginals, ExistWhereTheMeanDoesNot) {
  // The likelihood is flat, so the posterior is the prior.
  const ModelAnalysis found = *AnalyzeModel(
      *Cauchy({1}, {2}), {Regression{.design = {1, 1, {0}}, .response = {0}}},
      {.temper = false});
  ExpectMarginal(
      found.marginals.at(0),
      [](double x) { return 0.5 + std::atan((x - 1) / 2) / std::numbers::pi; },
      1e-5);
}

TEST(Marginals, OfALogisticRegressionCoverThoseOfQuadrature) {
  Chance chance;
  const Regression data = Simulated(Regression::kLogistic, {0.3, 1}, 8, chance);
  const auto density = [&](double slope) {
    return Simpson(
        [&](double intercept) {
          double log = 0;
          for (size_t row = 0; row < data.response.size(); ++row)
            log += LogLikelihoodOfRow(data, row, {intercept, slope});
          return std::exp(log) * Bell(intercept) * Bell(slope);
        },
        -6, 6, 30);
  };
  constexpr double kWidth = 0.02;
  Values below = {0};
  for (int k = -300; k < 300; ++k)
    below.push_back(below.back() + density((k + 0.5) * kWidth));
  const Distribution exact = [&](double x) {
    const double place = std::clamp(x / kWidth + 300, 0.0, 599.5);
    const auto k = static_cast<size_t>(place);
    return std::lerp(below[k], below[k + 1], place - std::floor(place)) /
           below.back();
  };
  int covered = 0;
  for (uint64_t seed = 0; seed < 10; ++seed) {
    const MarginalSummary it =
        AnalyzeModel(*Normal({}, {}), {data}, {}, {.seed = seed})
            ->marginals.at(1);
    EXPECT_LT(it.upper.upper - it.upper.lower, 0.15);
    covered += Covers(it.lower, InverseOf(exact, 0.025)) +
               Covers(it.median, InverseOf(exact, 0.5)) +
               Covers(it.upper, InverseOf(exact, 0.975)) +
               Covers(it.probability_positive, 1 - exact(0));
  }
  EXPECT_GE(covered, 36);
}

TEST(Marginals, FromASampleAreNeverCertain) {
  const ModelAnalysis found =
      *AnalyzeModel(*Normal({}, {}), {DirectRowsAsFormula(60, -60)});
  const Estimate& high = found.marginals.at(0).probability_positive;
  const Estimate& low = found.marginals.at(1).probability_positive;
  EXPECT_TRUE(0.99 < high.lower && high.value < 1 && high.upper == 1);
  EXPECT_TRUE(low.lower == 0 && 0 < low.value && low.upper < 0.01);
}

TEST(Marginals, ComeFromTemperingWhereNothingElseRuns) {
  Values y(13, 0.5);
  y[1] = 3;
  const ModelAnalysis found =
      *AnalyzeModel(*SpikeAndSlab({0.5}, *Normal({}, {})), {DirectRows(y)}, {},
                    {.relative_tolerance = 0.3});
  ASSERT_TRUE(absl::StrContains(found.method, "tempered particles"));
  ExpectMarginal(found.marginals.at(0), AfterRow(0.5, 0.5), 0.25);
  ExpectMarginal(found.marginals.at(1), AfterRow(3, 0.5), 0.25);
}

}  // namespace
}  // namespace localmass::core
