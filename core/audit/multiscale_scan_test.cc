// Each rate is checked on a few seeds here, and measured by bench/audit.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/testing/chance.h"
#include "core/testing/expect.h"
#include "core/testing/sample_fixture.h"
#include "localmass/core/audit.h"
#include "localmass/core/draws.h"

namespace localmass::core {
namespace {

using testing::HasSubstr;
using ScanTest = SampleTest;

Finding FirstOfScan(const Measure& p, const Measure& q,
                    const AuditOptions& options = {}) {
  return AuditCoordinates(p, q, options).value().findings.at(0);
}

Measure Independent(Matrix values) {
  return *DrawsFrom({DrawsKind::kIndependent}, std::move(values));
}

TEST_F(ScanTest, FindsAndNamesEachFaultAgainstDrawsOrAKnownLaw) {
  const Measure spiked = Of(
      [](const double* z) { return z[1] > 1.28 ? 0.7 + z[0] / 100 : z[0]; }, 2);
  const Measure two_modes =
      Of([](const double* z) { return z[0] + (z[1] > 1.64 ? 12 : 0); }, 2);
  const Measure holed = Of(
      [](const double* z) {
        return std::abs(z[0] + 1) < 0.2 ? z[1] / 2 + 1 : z[0];
      },
      2);
  const Measure with_atom =
      Of([](const double* z) { return z[1] > 1.5 ? 0 : z[0]; }, 2);
  for (const Measure& plain : {Standard(), Chains({})}) {
    for (const auto& [p, q, words] :
         {std::tuple(spiked, plain, "lost spike near 0."),
          {two_modes, plain, "lost mode near 1"},
          {plain, holed, "hole near -"},
          {with_atom, plain, "lost atom at 0"},
          {plain, Of([](const double* z) { return z[0] / 2; }),
           "too narrow by"},
          {plain, Of([](const double* z) { return z[0] + 1; }),
           "shifted up by"}}) {
      const Finding finding = FirstOfScan(p, q);
      EXPECT_EQ(finding.verdict, Verdict::kLost) << words;
      EXPECT_THAT(finding.diagnosis, HasSubstr(words));
      EXPECT_LT(finding.test.value().log_mass_ratio.upper, -std::log(2));
    }
    EXPECT_EQ(FirstOfScan(plain, two_modes).verdict, Verdict::kGained);
    EXPECT_THAT(FirstOfScan(with_atom, plain).mass_index_note,
                HasSubstr("an atom of"));
  }
}

TEST_F(ScanTest, ALossUnderTheResolutionDoesNotCount) {
  const Transform law = {
      2, [](const double* z) { return z[0] + (z[1] > 2.58 ? 12 : 0); }};
  const Measure p = Chains({.rows = 40'000, .law = law});  // A mode of 0.5%.
  const Measure q = Chains({.rows = 40'000});
  EXPECT_EQ(FirstOfScan(p, q).verdict, Verdict::kKept);
  EXPECT_EQ(FirstOfScan(p, q, {.resolution = 0.003}).verdict, Verdict::kLost);
}

TEST_F(ScanTest, KeptGoesFartherWithMoreDraws) {
  const Finding few = FirstOfScan(Chains({}), Chains({.rows = 1000}));
  const Finding many =
      FirstOfScan(Chains({.rows = 20'000}), Chains({.rows = 20'000}));
  ASSERT_EQ(few.verdict, Verdict::kKept);
  EXPECT_GT(few.test.value().log_mass_ratio.lower, -std::log(2));
  EXPECT_LT(few.test.value().log_mass_ratio.upper, std::log(2));
  EXPECT_LT(few.kept_down_to.value(), 0.11);
  EXPECT_LT(many.kept_down_to.value(), few.kept_down_to.value() / 3);
}

// No hit in n tries has the probability (1 - q)^n.
TEST_F(ScanTest, TheDecidingIntervalIsClopperAndPearsons) {
  const Finding finding =
      FirstOfScan(*Uniform({0}, {20}), Independent(Values({.rows = 100})),
                  {.center = {10}, .radius = {5}});
  const RatioTest test = finding.test.value();
  EXPECT_EQ(finding.verdict, Verdict::kLost);
  EXPECT_NEAR(std::exp(test.log_mass_ratio.upper),
              (1 - std::pow(test.risk / 2, 0.01)) / 0.5, 1e-8);
}

TEST_F(ScanTest, OneLawSeldomDiffersEvenInSlowChains) {
  int claims = 0;
  for (int round = 0; round < 12; ++round) {
    const ChainPlan plan = {.rows = 2000, .columns = 4, .correlation = 0.95};
    const Audit audit =
        AuditCoordinates(Chains(plan), Chains(plan), {.max_findings = 0})
            .value();
    const bool changed =
        audit.verdict == Verdict::kLost || audit.verdict == Verdict::kGained;
    claims += changed || audit.differing > 0 ? 1 : 0;
  }
  EXPECT_LE(claims, 2);
}

TEST_F(ScanTest, TheDrawsThatItAsksForSettleTheVerdict) {
  for (const double shift : {0.0, 1.0}) {
    const auto audit = [&](int64_t rows) {
      const Transform law = {1, [&](const double* z) { return z[0] + shift; }};
      return FirstOfScan(Chains({.rows = rows}),
                         Chains({.rows = rows, .law = law}));
    };
    int asked = 0;
    int settled = 0;
    for (int round = 0; round < 20; ++round) {
      const Finding finding = audit(120);
      if (finding.verdict != Verdict::kInconclusive) continue;
      ++asked;
      const int64_t rows =
          std::min<int64_t>(finding.draws_needed.value(), 8000);
      const Verdict expected = shift > 0 ? Verdict::kLost : Verdict::kKept;
      settled += audit(rows / 4 * 4).verdict == expected ? 1 : 0;
    }
    EXPECT_GE(asked, 10);
    EXPECT_GE(settled, asked * 7 / 10);
  }
}

// The ratio in the worst region that counts is about 2.1.
TEST_F(ScanTest, ARatioJustPastTheFactorDiffers) {
  // Both draw from one generator, and compilers order arguments differently.
  const Measure shifted = Of([](const double* z) { return z[0] + 0.35; });
  const Finding finding = FirstOfScan(Chains({}), shifted);
  EXPECT_EQ(finding.verdict, Verdict::kInconclusive);
  EXPECT_TRUE(finding.differs);
  EXPECT_GT(finding.draws_needed.value(), 4000);
}

TEST_F(ScanTest, JudgesResampledRowsAsDeliveredInAnyOrder) {
  for (const auto& [points, verdict] :
       {std::pair(4, Verdict::kLost), {2000, Verdict::kKept}}) {
    Matrix values = Resample(Values({.rows = points}), 1000);
    const Measure target = Chains({});
    const Audit shuffled = *AuditCoordinates(
        target, *DrawsFrom({DrawsKind::kResampled}, values), {});
    std::ranges::sort(values.values);
    const Audit sorted = *AuditCoordinates(
        target, *DrawsFrom({DrawsKind::kResampled}, values), {});
    EXPECT_EQ(sorted.verdict, verdict);
    EXPECT_EQ(sorted.findings[0].center, shuffled.findings[0].center);
    EXPECT_EQ(sorted.approximation_rows.value().distinct_rows,
              std::unique(values.values.begin(), values.values.end()) -
                  values.values.begin());
  }
}

TEST_F(ScanTest, RoundingMakesNoLossAndHidesNoLargeOne) {
  for (const double scale : {0.3, 0.02, 0.004}) {
    const Transform law = {
        1, [&](const double* z) { return 1000 + scale * z[0]; }};
    const Measure rounded = AsChains(WithDigits(Values({.law = law}), 6));
    for (const Measure& fine :
         {*Normal({1000}, {scale}), Chains({.law = law})}) {
      EXPECT_EQ(FirstOfScan(fine, rounded).verdict, Verdict::kKept) << scale;
      EXPECT_EQ(FirstOfScan(rounded, fine).verdict, Verdict::kKept) << scale;
      const Audit named = *AuditCoordinates(
          fine, rounded, {.center = {1000.005}, .radius = {0.004}});
      EXPECT_EQ(named.verdict, Verdict::kInconclusive);
      EXPECT_THAT(named.warnings, Warns("BELOW_RESOLUTION"));
    }
    EXPECT_EQ(
        FirstOfScan(*Normal({1000 - 3 * scale}, {scale}), rounded).verdict,
        Verdict::kLost);
  }
}

// Among thousands of six-digit values, some are equal by chance.
TEST_F(ScanTest, ChanceTiesAndFewDecimalsMakeNoAtom) {
  Matrix values = WithDigits(Values({.rows = 2000, .columns = 40}), 6);
  for (int64_t row = 1; row < values.rows; row += 2) {  // Rejected proposals.
    std::copy_n(&values.values[(row - 1) * 40], 40, &values.values[row * 40]);
  }
  const auto summary =
      AuditCoordinates(Standard(), AsChains(values), {.max_findings = 0})
          ->variables[0];
  EXPECT_EQ(summary.lost + summary.gained, 0);
  const Measure one_decimal =
      Of([](const double* z) { return std::round(2.5 * z[0]) / 10; });
  EXPECT_EQ(FirstOfScan(*Normal({}, {0.25}), one_decimal).verdict,
            Verdict::kKept);
}

TEST_F(ScanTest, ConstantsAreKeptOnlyIfEqualToTheirDigits) {
  const auto with_constant = [&](double value) {
    Matrix values = Values({.rows = 1000, .columns = 2});
    for (size_t i = 1; i < values.values.size(); i += 2)
      values.values[i] = value;
    return *Marginal(AsChains(values), {1});
  };
  const Finding other =
      FirstOfScan(with_constant(3.14159), with_constant(2.71828));
  EXPECT_EQ(other.verdict, Verdict::kLost);
  EXPECT_EQ(other.diagnosis, "lost atom at 3.14159");
  EXPECT_EQ(FirstOfScan(with_constant(3.14159), with_constant(std::numbers::pi))
                .verdict,
            Verdict::kKept);
  const Finding stuck =
      FirstOfScan(Standard(), Of([](const double*) { return 0.0; }));
  EXPECT_FALSE(stuck.draws_needed);
}

TEST_F(ScanTest, NoWayOfWritingNumbersMakesALoss) {
  const Transform sevenths = {
      1, [](const double* z) { return std::round(2 * z[0]) / 7; }};
  const Transform single = {1, [](const double* z) {
                              return static_cast<float>(1500 + z[0] / 4000);
                            }};
  const Transform tenths = {
      1, [](const double* z) { return std::round(z[0]) / 10; }};
  // This is beta(1, 0.05), and a sixth of its draws round to 1.
  const Transform near_one = {
      1, [](const double* z) {
        return 1 - std::pow(std::erfc(z[0] / std::numbers::sqrt2) / 2, 20);
      }};
  for (const auto& [p, q] :
       {std::pair(Chains({.law = sevenths}),
                  AsChains(WithDigits(Values({.law = sevenths}), 6))),
        {*Normal({1500}, {1.0 / 4000}),
         AsChains(WithDigits(Values({.law = single}), 9))},
        {*Normal({}, {0.1}), Chains({.law = tenths})},
        {*Beta({1}, {0.05}), Chains({.law = near_one})}}) {
    const Finding finding = FirstOfScan(p, q);
    EXPECT_EQ(finding.verdict, Verdict::kKept) << finding.diagnosis;
  }
}

TEST_F(ScanTest, DiscreteValuesAreComparedAsAtoms) {
  const auto die = [](const double* z) { return std::round(z[0]); };
  EXPECT_EQ(FirstOfScan(Of(die), Of(die)).verdict, Verdict::kKept);
  const auto coin_and_constant = [&] {
    Matrix values = Values({.columns = 2});
    for (size_t i = 0; i < values.values.size(); i += 2) {
      values.values[i] = values.values[i] > 0 ? 1 : 0;
      values.values[i + 1] = 0.333333;
    }
    return AsChains(values);
  };
  const Audit audit =
      *AuditCoordinates(coin_and_constant(), coin_and_constant(), {});
  EXPECT_LT(audit.kept_down_to.value(), 0.02);
  EXPECT_THAT(audit.warnings, testing::IsEmpty());
  EXPECT_EQ(FirstOfScan(Of(die), Standard()).diagnosis, "lost atom at 0");
}

TEST_F(ScanTest, OddSamplesGiveNoNan) {
  Chance chance;
  const auto odd_draws = [&](int64_t columns) {
    const int64_t rows = chance.OneOf({1, 2, 5, 130});
    const double decades = chance.OneOf({0.0, 1.0, 290.0});
    const double zeros = chance.OneOf({0.0, 0.5, 1.0});
    Matrix values{rows, columns, std::vector<double>(rows * columns)};
    for (double& x : values.values) {
      x = chance.Between(0, 1) < zeros
              ? 0
              : chance.Signed(chance.Decades(-decades, decades));
    }
    std::vector<double> logs(chance.OneOf<int64_t>({0, 0, rows}));
    for (double& log : logs) log = chance.OneOf({0.0, 0.5, -2000.0});
    return *DrawsFrom(
        {chance.OneOf({DrawsKind::kChains, DrawsKind::kResampled})},
        WithDigits(values, chance.OneOf({1, 6, 17})), logs,
        std::vector<int64_t>(chance.OneOf<int64_t>({0, rows}), 1));
  };
  for (int round = 0; round < 200; ++round) {
    SCOPED_TRACE(round);
    const int64_t columns = chance.OneOf({1, 3});
    const Measure p =
        round % 3 == 0 ? *SpikeAndSlab({0.5}, Standard()) : odd_draws(columns);
    const auto audit =
        AuditCoordinates(p, odd_draws(columns), {.plotted_findings = 1});
    if (IsRefused(audit, "-1e299, the limit")) continue;
    ASSERT_TRUE(audit.ok()) << audit.status();
    const Finding& finding = audit->findings[0];
    const Estimate ratio = finding.test.value_or(RatioTest()).log_mass_ratio;
    ASSERT_TRUE(ratio.lower <= ratio.value && ratio.value <= ratio.upper);
    ASSERT_THAT(finding.diagnosis, testing::Not(HasSubstr("nan")));
    for (const double x : finding.histogram.edges)
      ASSERT_TRUE(std::isfinite(x));
    if (!audit->dependence) continue;
    for (const JointFinding& joint : audit->dependence->findings)
      ASSERT_FALSE(std::isnan(joint.target_log_mass.lower));
  }
}

}  // namespace
}  // namespace localmass::core
