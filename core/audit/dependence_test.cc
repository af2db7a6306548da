#include <cmath>
#include <numbers>

#include "core/testing/sample_fixture.h"
#include "localmass/core/audit.h"

namespace localmass::core {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::UnorderedElementsAre;

class DependenceTest : public SampleTest {
 protected:
  // Standard normal rows, each changed by the function.
  template <typename Function>
  Measure Rows(const ChainPlan& plan, Function change, int digits = 17) {
    Matrix values = Values(plan);
    for (int64_t row = 0; row < values.rows; ++row)
      change(&values.values[row * values.columns]);
    return AsChains(digits < 17 ? WithDigits(values, digits) : values);
  }
};

void Correlate(double* x) { x[3] = 0.9 * x[1] + std::sqrt(0.19) * x[3]; }

Measure Equicorrelated(int64_t dimension, double correlation) {
  Matrix covariance{dimension, dimension,
                    Values(dimension * dimension, correlation)};
  for (int64_t i = 0; i < dimension; ++i)
    covariance.values[i * (dimension + 1)] = 1;
  return *GaussianFromCovariance({}, covariance);
}

Audit Joint(const Measure& p, const Measure& q) {
  return AuditCoordinates(
             p, q, {.max_findings = 0, .joint = true, .plotted_findings = 1})
      .value();
}

TEST_F(DependenceTest, NamesALostCorrelationAndCountsItOnlyIfAsked) {
  const Measure p = Rows({.columns = 5}, Correlate);
  for (const Measure& q :
       {Chains({.rows = 2000, .columns = 5}), *Normal({}, {})}) {
    AuditOptions options{.target_variables = {{"a", {2}}, {"b", {3}}}};
    const Audit marginal = *AuditCoordinates(p, q, options);
    EXPECT_EQ(marginal.verdict, Verdict::kKept);
    EXPECT_EQ(marginal.findings.size(), 5);
    EXPECT_THAT(marginal.warnings, Warns("DEPENDENCE_DIFFERS"));
    const JointFinding& worst = marginal.dependence.value().findings.at(0);
    EXPECT_THAT(worst.names, ElementsAre("a[1]", "b[1]"));
    EXPECT_THAT(worst.diagnosis,
                testing::ContainsRegex("lost correlation: 0.(89|9[01])"));
    options.joint = true;
    EXPECT_EQ(AuditCoordinates(p, q, options)->verdict, Verdict::kLost);
  }
}

TEST_F(DependenceTest, NamesALostFunnelAndPlotsIt) {
  const Measure p =
      Rows({.columns = 4}, [](double* x) { x[0] *= std::exp(1.5 * x[2]); });
  const JointFinding worst =
      Joint(p, Chains({.columns = 4})).dependence.value().findings.at(0);
  EXPECT_THAT(worst.coordinates, ElementsAre(2, 0));
  EXPECT_THAT(worst.diagnosis, HasSubstr("lost funnel: the spread of [0]"));
  const Scatter& points = worst.target_points;
  ASSERT_EQ(points.inside.size(), 400);
  for (size_t i = 0; i < points.x.size(); ++i)
    EXPECT_LT(std::abs(points.y[i]), 6 * std::exp(1.5 * points.x[i]));
}

TEST_F(DependenceTest, FindsACorrelationThatNoPairShows) {
  const Measure p = Equicorrelated(20, 0.15);
  for (const Measure& q :
       {Chains({.rows = 2000, .columns = 20}), *Normal({}, {})}) {
    const Audit audit = Joint(p, q);
    EXPECT_EQ(audit.verdict, Verdict::kLost);
    EXPECT_THAT(audit.dependence.value().findings.at(0).diagnosis,
                HasSubstr("and others is narrower"));
  }
}

TEST_F(DependenceTest, OtherMarginalsAreNoDifferenceInDependence) {
  const Measure q = Rows({.columns = 4}, [](double* x) {
    Correlate(x);
    x[1] = std::exp(x[1]);
  });
  const Audit audit = Joint(Rows({.columns = 4}, Correlate), q);
  EXPECT_EQ(audit.verdict, Verdict::kLost);
  EXPECT_EQ(audit.dependence.value().verdict, Verdict::kKept);
}

// Stan's transformed parameters are such columns.
TEST_F(DependenceTest, ColumnsThatAreFunctionsOfOthersDoNotDiffer) {
  const auto derive = [](double* x) {
    x[2] = x[0] + x[1];
    x[3] = std::exp(x[0]);
    x[4] = 1;
  };
  for (const double correlation : {0.0, 0.9}) {
    const Audit audit =
        Joint(Rows({.rows = 8000, .columns = 5}, derive),
              Rows({.rows = 1000, .columns = 5, .correlation = correlation},
                   derive, 6));
    EXPECT_THAT(audit.warnings, Not(Warns("DEPENDENCE_DIFFERS")));
  }
}

TEST_F(DependenceTest, ASimplexAndASquareDoNotDifferFromThemselves) {
  const auto simplex = [](double* x) {
    for (int i = 0; i < 3; ++i) x[i] = std::exp(x[i] / 2);
    const double sum = x[0] + x[1] + x[2];
    for (int i = 0; i < 3; ++i) x[i] /= sum;
    x[4] = x[3] * x[3];
  };
  int reports = 0;
  for (int round = 0; round < 10; ++round) {
    const Audit audit = Joint(Rows({.columns = 5}, simplex),
                              Rows({.rows = 1000, .columns = 5}, simplex));
    reports +=
        testing::Matches(Warns("DEPENDENCE_DIFFERS"))(audit.warnings) ? 1 : 0;
  }
  EXPECT_LE(reports, 1);
}

TEST_F(DependenceTest, RoundingHidesNoLostCorrelationAsKept) {
  const auto verdict = [&](double offset) {
    const auto shift = [&](double* x) { x[1] += offset; };
    const auto both = [&](double* x) {
      Correlate(x);
      shift(x);
    };
    return Joint(Rows({.columns = 4}, both, 6), Rows({.columns = 4}, shift, 6))
        .verdict;
  };
  EXPECT_EQ(verdict(20'000), Verdict::kLost);     // Steps of 0.1.
  EXPECT_NE(verdict(2'000'005), Verdict::kKept);  // Steps of 10.
}

// The scaled difference of two normals has the variance 1 - correlation.
TEST(GaussianDependence, IsExact) {
  const Measure p = *Product({*Laplace({}, {}), Equicorrelated(2, 0.9)});
  const Measure q = *Product({*Laplace({}, {}), *Normal({0, 0}, {})});
  const JointFinding worst = Joint(p, q).dependence.value().findings.at(0);
  EXPECT_THAT(worst.coordinates, UnorderedElementsAre(1, 2));
  // Where that difference's two densities have the ratio 2.
  const double end = std::sqrt(2 * std::log(std::sqrt(10) / 2) / 9);
  EXPECT_NEAR(std::exp(worst.target_log_mass.value),
              std::erf(end / std::sqrt(0.2)), 1e-4);
  EXPECT_NEAR(std::exp(worst.approximation_log_mass.value),
              std::erf(end / std::numbers::sqrt2), 1e-4);
  EXPECT_EQ(Joint(Equicorrelated(3, 0.9), Equicorrelated(3, 0.88)).verdict,
            Verdict::kKept);
  EXPECT_EQ(Joint(Equicorrelated(3, 1), Equicorrelated(3, 1)).verdict,
            Verdict::kKept);
  EXPECT_EQ(Joint(Equicorrelated(3, 1), Equicorrelated(3, 0.999)).verdict,
            Verdict::kLost);
}

TEST_F(DependenceTest, WhatIsNotExaminedIsNotKept) {
  const Measure mixture =
      *Mixture({}, {*Normal({0, 0}, {}), *Normal({1, 1}, {})});
  EXPECT_EQ(AuditCoordinates(mixture, mixture, {})->verdict, Verdict::kKept);
  const Audit audit = Joint(mixture, mixture);
  EXPECT_EQ(audit.verdict, Verdict::kInconclusive);
  EXPECT_FALSE(audit.dependence.value().verdict);
  EXPECT_THAT(audit.warnings, Warns("DEPENDENCE_NOT_EXAMINED"));
}

TEST_F(DependenceTest, GivesTheSameBitsOnAnyNumberOfThreads) {
  const Measure p = Rows({.rows = 400, .columns = 70}, Correlate);
  const Measure q = Equicorrelated(70, 0.01);
  ThreadPool pool(3);
  const auto first = [&](const Context& context) {
    const JointFinding worst =
        AuditCoordinates(p, q, {.max_findings = 2}, context)
            ->dependence.value()
            .findings.at(0);
    return std::pair(worst.diagnosis, worst.target_log_mass.lower);
  };
  EXPECT_EQ(first({}), first({.pool = &pool}));
}

}  // namespace
}  // namespace localmass::core
