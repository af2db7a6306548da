#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>
#include <vector>

#include "core/testing/cases.h"
#include "core/testing/chance.h"
#include "core/testing/sampled.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "localmass/core/audit.h"

namespace localmass::core {
namespace {

using testing::HasSubstr;

struct NormalMixture {
  double Below(double x) const {
    double mass = 0;
    for (size_t i = 0; i < weights.size(); ++i)
      mass += weights[i] * Phi((x - locs[i]) / scales[i]);
    return mass / std::reduce(weights.begin(), weights.end());
  }
  Measure AsMeasure() const {
    std::vector<Measure> components;
    components.reserve(weights.size());
    for (size_t i = 0; i < weights.size(); ++i)
      components.push_back(*Normal({locs[i]}, {scales[i]}));
    return *Mixture(weights, components);
  }

  Values weights;
  Values locs;
  Values scales;
};

Finding First(const Measure& p, const Measure& q, AuditOptions options = {}) {
  options.plotted_findings = 1;
  return AuditCoordinates(p, q, options).value().findings.at(0);
}

// The definition, tried on all the intervals between some hundreds of points.
// `ease` scales its thresholds, to allow for the points' spacing.
bool HasLoss(const NormalMixture& p, const NormalMixture& q, double ease) {
  Values points;
  for (const NormalMixture* side : {&p, &q}) {
    for (size_t i = 0; i < side->locs.size(); ++i) {
      for (int z = -50; z <= 50; ++z)
        points.push_back(side->locs[i] + side->scales[i] * z / 10);
    }
  }
  std::ranges::sort(points);
  Values of_p;
  Values of_q;
  for (const double x : points) {
    of_p.push_back(p.Below(x));
    of_q.push_back(q.Below(x));
  }
  const double* a = of_p.data();
  const double* b = of_q.data();
  for (size_t j = 0, count = points.size(); j < count; ++j) {
    for (size_t i = 0; i < j; ++i) {
      const double excess = a[j] - a[i] - 2 * (b[j] - b[i]);
      const double pooled = (a[j] - a[i] + b[j] - b[i]) / 2;
      if (excess >= 0.01 * ease || (excess > 0 && pooled >= 0.05 * ease))
        return true;
    }
  }
  return false;
}

TEST(ExactSearch, AgreesWithTheDefinitionOnMixturesNearTheThreshold) {
  Chance chance;
  int losses = 0;
  constexpr int kTrials = 300;
  for (int trial = 0; trial < kTrials; ++trial) {
    SCOPED_TRACE(trial);
    const NormalMixture p = {
        {1, chance.Decades(-2.3, -0.5), chance.Decades(-2, 0)},
        {0, chance.Between(-3, 3), chance.Between(-6, 6)},
        {1, chance.Decades(-3, 0), chance.Decades(-1, 0.5)}};
    NormalMixture q = p;
    for (size_t i = 0; i < 3; ++i) {
      q.weights[i] *= chance.Decades(-0.25, 0.25);
      q.locs[i] += p.scales[i] * chance.Between(-0.3, 0.3);
      q.scales[i] *= chance.Decades(-0.07, 0.07);
    }
    const Verdict verdict = First(p.AsMeasure(), q.AsMeasure()).verdict;
    ASSERT_NE(verdict, Verdict::kInconclusive);
    const bool lost = verdict == Verdict::kLost;
    losses += lost ? 1 : 0;
    ASSERT_EQ(HasLoss(p, q, lost ? 0.75 : 1), lost);
    if (lost) continue;
    const bool gained = verdict == Verdict::kGained;
    ASSERT_EQ(HasLoss(q, p, gained ? 0.75 : 1), gained);
  }
  EXPECT_GT(losses, kTrials / 10);
  EXPECT_LT(losses, kTrials * 9 / 10);
}

// The tail of 5% pooled mass has q = p / 2 where p = 1/15 and q = 1/30. The
// normal quantiles of those are -1.501086 and -1.833915.
TEST(ExactSearch, FindsTheShiftAtWhichATailIsLost) {
  const double threshold = 1.833915 - 1.501086;
  const auto verdict = [](double shift) {
    return First(*Normal({}, {}), *Normal({shift}, {})).verdict;
  };
  EXPECT_EQ(verdict(threshold - 1e-4), Verdict::kKept);
  EXPECT_EQ(verdict(threshold + 1e-4), Verdict::kLost);
}

TEST(ExactSearch, FindsASpikeOfAnyWidthAnywhere) {
  for (const double place : {0.0, 0.77, -2.5}) {
    for (const double width : {1e-3, 1e-6, 1e-11}) {
      const NormalMixture p = {{0.98, 0.02}, {0, place}, {1, width}};
      const Finding finding = First(p.AsMeasure(), *Normal({}, {}));
      ASSERT_EQ(finding.verdict, Verdict::kLost);
      EXPECT_NEAR(finding.center, place, width);
      EXPECT_NEAR(std::exp(finding.ball.target.log_mass.value),
                  p.Below(*finding.upper) - p.Below(*finding.lower), 1e-7);
      EXPECT_THAT(finding.diagnosis, HasSubstr("lost spike near"));
    }
  }
}

TEST(ExactSearch, TheResolutionIsTheLeastMissingMassButAnAtomAlwaysCounts) {
  const Measure standard = *Normal({}, {});
  const Measure far =
      NormalMixture{{0.996, 0.004}, {0, 30}, {1, 1}}.AsMeasure();
  const Finding kept = First(far, standard);
  EXPECT_EQ(kept.verdict, Verdict::kKept);
  EXPECT_EQ(kept.kept_down_to, 0.05);
  EXPECT_EQ(First(far, standard, {.resolution = 0.0041}).verdict,
            Verdict::kKept);
  EXPECT_EQ(First(far, standard, {.resolution = 0.0039}).verdict,
            Verdict::kLost);
  EXPECT_EQ(First(standard, far, {.resolution = 0.0039}).verdict,
            Verdict::kGained);

  Values weights(40, 1);
  std::vector<Measure> atoms;
  atoms.reserve(40);
  for (int i = 0; i < 40; ++i) atoms.push_back(*Atom({i * 1.0}));
  weights.back() = 1e-9;
  const Measure all = *Mixture(weights, atoms);
  atoms.pop_back();
  EXPECT_EQ(First(all, *Mixture({}, atoms)).diagnosis, "lost atom at 39");
}

TEST(ExactSearch, LeavesToRoundingWhatOnlyRoundingDecides) {
  const Measure left = *Uniform({0}, {1});
  const Measure right = *Uniform({1}, {2});
  EXPECT_EQ(
      First(*Mixture({2, 1}, {left, right}), *Mixture({1, 2}, {left, right}))
          .verdict,
      Verdict::kInconclusive);
  EXPECT_NE(First(*Normal({1}, {1e-20}), *Normal({1}, {1e-25})).verdict,
            Verdict::kKept);
}

TEST(ExactSearch, SaysWhereTheMassIndicesDiffer) {
  const Measure standard = *Normal({}, {});
  const Measure slight = *Mixture({1, 999}, {*Horseshoe({0.5}, {}), standard});
  const Finding kept = First(slight, standard);
  EXPECT_EQ(kept.verdict, Verdict::kKept);
  EXPECT_THAT(
      kept.mass_index_note,
      HasSubstr("differ at 0.5: the target has mass like r (log 1/r),"));
  EXPECT_EQ(First(slight, slight).mass_index_note, "");
}

TEST(ExactSearch, NamesTheFault) {
  const auto diagnosis = [](const char* p, const char* q) {
    return First(ParseMeasure(p), ParseMeasure(q)).diagnosis;
  };
  const char* standard = R"(["normal", 0, 1])";
  EXPECT_EQ(diagnosis(standard, R"(["normal", -2, 1])"),
            "shifted down by 2 sd");
  EXPECT_EQ(diagnosis(R"(["laplace", 0, 3])", R"(["laplace", 0, 1])"),
            "too narrow by a factor of 3");
  EXPECT_EQ(diagnosis(standard, R"(["normal", 0.5, 20])"),
            "too wide by a factor of 20, shifted up by 0.5 sd");
  EXPECT_EQ(diagnosis(R"(["student_t", 2, 0, 1])", R"(["normal", 0, 1.2])"),
            "lost tails");
  EXPECT_EQ(
      diagnosis(R"(["mixture", [9, 1], [["normal", 0, 1], ["normal", 8, 1]]])",
                standard),
      "lost mode near 8");
  EXPECT_EQ(
      diagnosis(
          R"(["uniform", 0, 5])",
          R"(["mixture", [1, 3], [["uniform", 0, 1], ["uniform", 2, 5]]])"),
      "hole near 1.5");
}

TEST(ExactSearch, AHistogramHoldsEachSidesMasses) {
  const NormalMixture p = {{1, 1}, {0, 0}, {1, 0.001}};
  const Histogram histogram =
      First(p.AsMeasure(), *Normal({}, {0.75})).histogram;
  const Values& edges = histogram.edges;
  ASSERT_EQ(histogram.target_masses.size() + 1, edges.size());
  for (size_t i = 0; i + 1 < edges.size(); ++i) {
    EXPECT_NEAR(histogram.target_masses[i],
                p.Below(edges[i + 1]) - p.Below(edges[i]), 1e-12);
    EXPECT_NEAR(histogram.approximation_masses[i],
                Phi(edges[i + 1] / 0.75) - Phi(edges[i] / 0.75), 1e-12);
    EXPECT_LT(histogram.target_masses[i], 0.05);
  }
}

TEST(ExactSearch, AnyTwoLawsGetAVerdictThatTheirBallBearsOut) {
  Chance chance;
  for (int trial = 0; trial < 50; ++trial) {
    const double decades = chance.OneOf({0.3, 0.3, 1.0, 1.0, 3.0});
    const std::string p = chance.LineMeasure(decades);
    const std::string q = chance.LineMeasure(decades);
    SCOPED_TRACE(testing::Message() << p << " against " << q);
    const auto audit = AuditCoordinates(ParseMeasure(p), ParseMeasure(q),
                                        {.plotted_findings = 1});
    ASSERT_TRUE(audit.ok()) << audit.status();
    const Finding& finding = audit->findings[0];
    const double ratio = finding.ball.log_mass_ratio.value_or(Estimate()).value;
    EXPECT_TRUE(finding.verdict != Verdict::kLost || ratio < -std::log(2));
    EXPECT_TRUE(finding.verdict != Verdict::kGained || ratio > std::log(2));
    EXPECT_TRUE(decades > 1 || finding.verdict != Verdict::kInconclusive);
    EXPECT_THAT(finding.diagnosis, testing::Not(HasSubstr("nan")));
    const Values& edges = finding.histogram.edges;
    EXPECT_TRUE(std::ranges::is_sorted(edges) &&
                std::isfinite(edges.back() - edges.front()));
  }
}

}  // namespace
}  // namespace localmass::core
