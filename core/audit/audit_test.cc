#include "localmass/core/audit.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "core/testing/cases.h"
#include "core/testing/chance.h"
#include "core/testing/expect.h"
#include "core/testing/sample_fixture.h"
#include "core/testing/sampled.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace localmass::core {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::IsEmpty;

Measure Spiked() { return SpikeAndSlab({0.5}, Standard()).value(); }

Measure RandomNetwork(int count, double spread, double least_decade,
                      double most_decade) {
  Chance chance;
  Values locs;
  Values scales;
  for (int i = 0; i < count; ++i) {
    locs.push_back(chance.Between(-spread, spread));
    scales.push_back(chance.Decades(least_decade, most_decade));
  }
  return Normal(locs, scales).value();
}

template <typename T>
std::vector<T> Each(const Audit& audit, T Finding::*field) {
  std::vector<T> values(audit.findings.size());
  std::ranges::transform(audit.findings, values.begin(), field);
  return values;
}

// Standard normal draws, but for the last column's scale.
Matrix NormalDraws(int64_t rows, int64_t columns, double last_scale, int seed) {
  std::mt19937_64 engine(seed);
  std::normal_distribution<double> normal;
  Matrix matrix{rows, columns};
  for (int64_t i = 1; i <= rows * columns; ++i) {
    matrix.values.push_back(normal(engine) *
                            (i % columns == 0 ? last_scale : 1));
  }
  return matrix;
}

TEST(AuditTest, JudgesEachCoordinateByItsMasses) {
  const Values scales = {1.2, 5, 0.1, 1};
  const Audit audit =
      AuditCoordinates(Standard(), Normal({}, scales).value(),
                       {.radius = {0.1}, .every_coordinate = true})
          .value();
  EXPECT_EQ(audit.verdict, Verdict::kLost);
  EXPECT_THAT(Each(audit, &Finding::verdict),
              ElementsAre(Verdict::kKept, Verdict::kLost, Verdict::kGained,
                          Verdict::kKept));
  double mean = 0;
  for (const Finding& finding : audit.findings) {
    const double mass = 2 * Phi(0.1 / scales[finding.coordinate]) - 1;
    EXPECT_NEAR(finding.ball.approximation.log_mass.value, std::log(mass),
                1e-13);
    EXPECT_EQ(finding.order, ScaleOrder::kSame);
    mean += mass / 4;
  }
  ASSERT_EQ(audit.variables.size(), 1);
  const VariableSummary& summary = audit.variables[0];
  EXPECT_THAT((std::vector{summary.kept, summary.lost, summary.gained,
                           summary.inconclusive}),
              ElementsAre(2, 1, 1, 0));
  EXPECT_NEAR(summary.target_mean_mass, 2 * Phi(0.1) - 1, 1e-14);
  EXPECT_NEAR(summary.approximation_mean_mass, mean, 1e-14);
  EXPECT_THAT(audit.warnings, IsEmpty());
}

TEST(AuditTest, DecidesNothingOnTheThresholdAndKeepsEmptyBalls) {
  const Measure p = Uniform({0}, {1}).value();
  const Measure q = Uniform({0}, {2, 2, 2}).value();
  const Audit audit = AuditCoordinates(p, q,
                                       {.center = {0.5, 5, 1.5},
                                        .radius = {0.1, 1, 0.2},
                                        .every_coordinate = true})
                          .value();
  EXPECT_THAT(
      Each(audit, &Finding::verdict),
      ElementsAre(Verdict::kInconclusive, Verdict::kKept, Verdict::kGained));
  EXPECT_EQ(audit.verdict, Verdict::kGained);
}

TEST(AuditTest, ListsWhatAFullRankingWouldPutFirst) {
  for (const auto& [radius, alpha] :
       {std::pair(0.05, 0.5), std::pair(1.0, 0.3), std::pair(0.5, 1.0)}) {
    const Measure network = RandomNetwork(300, 0.3, -1.5, 0);
    AuditOptions options{
        .radius = {radius}, .alpha = alpha, .every_coordinate = true};
    Audit all = AuditCoordinates(Standard(), network, options).value();
    std::ranges::sort(all.findings, std::greater(), [](const Finding& finding) {
      return std::pair(
          finding.verdict != Verdict::kKept,
          std::max(
              finding.ball.approximation_to_target.normalized->log_divergence,
              finding.ball.target_to_approximation.normalized->log_divergence));
    });
    all.findings.resize(options.max_findings);
    options.every_coordinate = false;
    const Audit top = AuditCoordinates(Standard(), network, options).value();
    EXPECT_EQ(Each(top, &Finding::coordinate), Each(all, &Finding::coordinate));
    EXPECT_THAT(top.warnings, IsEmpty());
  }
}

TEST(AuditTest, SaysWhenTheMassesCannotNarrowTheRanking) {
  const Audit audit =
      AuditCoordinates(Standard(), RandomNetwork(5000, 0.1, -0.1, 0.1),
                       {.radius = {1}})
          .value();
  EXPECT_EQ(audit.variables[0].kept, 5000);
  EXPECT_THAT(audit.warnings, Warns("RANKING_APPROXIMATE"));
}

TEST(AuditTest, ScanFindsALostSpike) {
  const Audit audit =
      AuditCoordinates(Spiked(), SpikeAndSlab({0.45, 0}, Standard()).value(),
                       {})
          .value();
  EXPECT_THAT(Each(audit, &Finding::verdict),
              ElementsAre(Verdict::kLost, Verdict::kKept));
  const Finding& first = audit.findings[0];
  EXPECT_EQ(first.coordinate, 1);
  EXPECT_EQ(first.center, 0);
  EXPECT_EQ(first.order, ScaleOrder::kThinner);
  EXPECT_NEAR(first.ball.target.log_mass.value, std::log(0.5), 1e-15);
}

TEST(AuditTest, FindsAnAtomLostWhereTheOtherLogMassIsNearlyOutOfRange) {
  const absl::StatusOr<Audit> audit =
      AuditCoordinates(Spiked(), InverseGamma({1}, {3}).value(), {});
  ASSERT_TRUE(audit.ok()) << audit.status();
  const Finding& finding = audit->findings[0];
  EXPECT_EQ(finding.verdict, Verdict::kLost);
  EXPECT_EQ(finding.diagnosis, "lost atom at 0");
  EXPECT_NEAR(finding.ball.target.log_mass.value, std::log(0.5), 1e-15);
  // With a shape of 1, the mass below r is exp(-scale / r).
  EXPECT_NEAR(finding.ball.approximation.log_mass.value * finding.ball.radius,
              -3, 1e-11);
}

TEST(AuditTest, ScansKeepAMeasureAgainstItselfAndMirrorOneAnother) {
  Chance chance;
  for (int trial = 0; trial < 60; ++trial) {
    const std::string p_text = chance.LineMeasure(1);
    const std::string q_text = chance.LineMeasure(1);
    SCOPED_TRACE(testing::Message() << p_text << " against " << q_text);
    const Measure p = ParseMeasure(p_text);
    const Measure q = ParseMeasure(q_text);
    const auto verdict = [](const Measure& a, const Measure& b) {
      const absl::StatusOr<Audit> audit = AuditCoordinates(a, b, {});
      EXPECT_TRUE(audit.ok()) << audit.status();
      return audit.ok() ? audit->verdict : Verdict::kInconclusive;
    };
    EXPECT_EQ(verdict(p, p), Verdict::kKept);
    const Verdict forward = verdict(p, q);
    const Verdict reverse = verdict(q, p);
    EXPECT_EQ(forward == Verdict::kKept, reverse == Verdict::kKept);
    EXPECT_TRUE(forward != Verdict::kGained || reverse == Verdict::kLost);
  }
}

TEST(AuditTest, ComparesTheMarginalsOfDependentCoordinates) {
  const Measure posterior =
      GaussianFromCovariance({}, {2, 2, {1, 0.99, 0.99, 1}}).value();
  EXPECT_EQ(AuditCoordinates(posterior, Standard(), {})->verdict,
            Verdict::kKept);
  // What a mean-field fit would give.
  EXPECT_EQ(AuditCoordinates(posterior, Normal({}, {0.141}).value(), {})
                ->variables[0]
                .lost,
            2);
}

TEST(AuditTest, MatchesVariablesByName) {
  const Measure p = Normal({9, 0, 1, 2, 3, 4, 5, 6}, {}).value();
  const Measure q = Normal({6, 0, 1, 2, 3, 40, 5, 9, 9}, {}).value();
  AuditOptions options{
      .target_variables = {{"mu"}, {"w", {2, 3}}, {"tau"}},
      .approximation_variables = {{"tau"}, {"w", {2, 3}}, {"z", {2}}},
      .max_findings = 1};
  const Audit audit = AuditCoordinates(p, q, options).value();
  EXPECT_THAT(Each(audit, &Finding::name), ElementsAre("w[1,1]"));
  EXPECT_THAT(Each(audit, &Finding::coordinate), ElementsAre(5));
  EXPECT_THAT(audit.variables,
              ElementsAre(Field(&VariableSummary::kept, 5),
                          Field(&VariableSummary::name, "tau")));
  EXPECT_EQ(audit.variables[1].kept, 1);
  EXPECT_THAT(audit.target_only, ElementsAre("mu"));
  EXPECT_THAT(audit.approximation_only, ElementsAre("z"));
  EXPECT_THAT(audit.warnings, Warns("UNMATCHED_VARIABLES"));

  options.approximation_variables[1].shape = {3, 2};
  EXPECT_TRUE(IsRefused(AuditCoordinates(p, q, options),
                        "gives \"w\" the shape [3,2]; it must have the "
                        "target's, which is [2,3]"));
  options.approximation_variables = {{"other", {9}}};
  EXPECT_TRUE(IsRefused(AuditCoordinates(p, q, options), "no name in common"));
}

TEST(AuditTest, AStretchedPriorTakesTheNetworksNames) {
  const Audit audit =
      AuditCoordinates(Spiked(), Normal({1, 2, 3}, {}).value(),
                       {.approximation_variables = {{"w", {2}}, {"b"}},
                        .every_coordinate = true})
          .value();
  EXPECT_THAT(Each(audit, &Finding::name), ElementsAre("w[0]", "w[1]", "b"));
}

TEST(AuditTest, GivesTheSameBitsOnAnyNumberOfThreads) {
  const Measure network = RandomNetwork(20'000, 0.3, -3, 0);
  ThreadPool pool(3);
  for (const Values& radius : {Values{0.05}, Values{}}) {
    const Audit alone =
        AuditCoordinates(Standard(), network, {.radius = radius}).value();
    const Audit shared = AuditCoordinates(Standard(), network,
                                          {.radius = radius}, {.pool = &pool})
                             .value();
    EXPECT_EQ(Each(alone, &Finding::coordinate),
              Each(shared, &Finding::coordinate));
    EXPECT_EQ(Each(alone, &Finding::center), Each(shared, &Finding::center));
    EXPECT_EQ(alone.variables[0].approximation_mean_mass,
              shared.variables[0].approximation_mean_mass);
  }
}

// An audit of 25 million weights must fit the default budget. The ranking costs
// no more for them than for these few; the survey costs the same for each.
TEST(AuditTest, ANetworkKeepsWithinItsShareOfTheBudget) {
  constexpr int kWeights = 20'000;
  const int64_t ranking = Context().max_evaluations / 100;
  const int64_t survey =
      (Context().max_evaluations - ranking) / 25'000'000 * kWeights;
  const Measure network = RandomNetwork(kWeights, 0.3, -4, -1);
  for (const Measure& prior :
       {Spiked(), Standard(), Laplace({}, {0.1}).value(),
        StudentT({3}, {}, {0.1}).value(), Horseshoe({}, {0.1}).value()}) {
    for (const Values& radius : {Values{0.05}, Values{}}) {
      const absl::StatusOr<Audit> unranked = AuditCoordinates(
          prior, network, {.radius = radius, .max_findings = 0},
          {.max_evaluations = survey});
      EXPECT_TRUE(unranked.ok()) << unranked.status() << radius.size();
      const absl::StatusOr<Audit> ranked =
          AuditCoordinates(prior, network, {.radius = radius},
                           {.max_evaluations = survey + ranking});
      EXPECT_TRUE(ranked.ok()) << ranked.status() << radius.size();
    }
  }
}

TEST(AuditTest, StopsWhenInterruptedAndRefusesWhatCannotFinish) {
  const auto wide = [](int64_t dimension) {
    return WithDimension(Standard(), dimension).value();
  };
  std::atomic<int> polls = 0;
  const Context context{.interrupt = [&] {
    return ++polls < 5 ? absl::OkStatus() : absl::CancelledError("enough");
  }};
  EXPECT_TRUE(
      IsRefused(AuditCoordinates(Spiked(), wide(100'000'000), {}, context),
                "enough", absl::StatusCode::kCancelled));
  EXPECT_TRUE(IsRefused(AuditCoordinates(Spiked(), wide(int64_t{1} << 40), {}),
                        "max_evaluations"));
  EXPECT_TRUE(IsRefused(
      AuditCoordinates(Spiked(), wide(2'000'000), {.every_coordinate = true}),
      "past the limit of 1000000"));
}

TEST(AuditTest, RefusesBadOptions) {
  const Measure three = Normal({1, 2, 3}, {}).value();
  const auto refuses = [&](const AuditOptions& options, const char* words) {
    return IsRefused(AuditCoordinates(three, three, options), words);
  };
  EXPECT_TRUE(refuses({.alpha = 0}, "alpha is 0"));
  EXPECT_TRUE(refuses({.tolerated_factor = 1}, "tolerated_factor is 1"));
  EXPECT_TRUE(refuses({.resolution = 0}, "resolution is 0"));
  EXPECT_TRUE(refuses({.plotted_findings = 101}, "plotted_findings is 101"));
  EXPECT_TRUE(refuses({.max_findings = -1}, "max_findings is -1"));
  EXPECT_TRUE(refuses({.center = {1}}, "unless radius is given"));
  EXPECT_TRUE(refuses({.center = {1, 2}, .radius = {1}}, "center has 2"));
  EXPECT_TRUE(refuses({.radius = {1, 2}}, "radius has 2 values"));
  EXPECT_TRUE(refuses({.radius = {1, 0, 1}}, "radius[1] is 0"));
  EXPECT_TRUE(refuses({.target_variables = {{"a", {2}}}}, "covers 2"));
  EXPECT_TRUE(
      refuses({.target_variables = {{"a", {INT64_MAX, 2}}}}, "too many"));
  EXPECT_TRUE(refuses({.target_variables = {{"a", {-1, -3}}}}, "positive"));
  EXPECT_TRUE(
      refuses({.target_variables = {{"a", {2}}, {"a"}}}, "must differ"));
  EXPECT_TRUE(IsRefused(AuditCoordinates(three, Normal({1, 2}, {}).value(), {}),
                        "approximation has dimension 2"));
  EXPECT_TRUE(IsRefused(
      AuditCoordinates(three, Draws(NormalDraws(9, 1, 1, 1)).value(), {}),
      "approximation has dimension 1"));
  EXPECT_TRUE(
      IsRefused(AuditCoordinates(Radial({0, 0, 0}, 1).value(), three, {}),
                "target is radial", absl::StatusCode::kUnimplemented));
}

TEST(AuditTest, RanksAShrunkenColumnOfDrawsFirst) {
  const Measure shrunken = Draws(NormalDraws(4000, 5, 0.4, 1)).value();
  for (const Measure& target :
       {Standard(), Draws(NormalDraws(4000, 5, 1, 2)).value()}) {
    const Audit audit =
        AuditCoordinates(target, shrunken, {.max_findings = 2}).value();
    EXPECT_THAT(Each(audit, &Finding::verdict),
                ElementsAre(Verdict::kLost, Verdict::kKept));
    EXPECT_EQ(audit.findings[0].coordinate, 4);
    EXPECT_EQ(audit.variables[0].kept, 4);
    EXPECT_FALSE(audit.pareto_k);
  }
}

TEST(AuditTest, HeavyWeightsLeaveEveryVerdictInconclusive) {
  const Matrix values = NormalDraws(4000, 1, 1, 1);
  Values log_weights = values.values;
  for (double& x : log_weights) x *= 1.5 * x;
  const Audit audit = AuditCoordinates(Draws(values, log_weights).value(),
                                       Draws(values).value(), {})
                          .value();
  EXPECT_GT(audit.pareto_k, 0.7);
  EXPECT_EQ(audit.verdict, Verdict::kInconclusive);
  EXPECT_THAT(Each(audit, &Finding::verdict),
              ElementsAre(Verdict::kInconclusive));
  EXPECT_THAT(audit.warnings, Warns("HEAVY_WEIGHTS"));
}

}  // namespace
}  // namespace localmass::core
