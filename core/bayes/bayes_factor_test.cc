// Known laws and draws. Numbers with many digits are from mpmath.

#include "localmass/core/bayes_factor.h"

#include <cmath>
#include <numbers>
#include <vector>

#include "core/bayes/matchers_for_tests.h"
#include "core/bayes/ratio.h"
#include "core/testing/user_models.h"
#include "gmock/gmock.h"
#include "localmass/core/posterior.h"

namespace localmass::core {
namespace {

Measure NormalAt(double loc, double scale) { return *Normal({loc}, {scale}); }

// After one observation of N(w, 1).
Measure Observed(const Measure& prior, double value) {
  return Posterior(prior,
                   {Regression{.design = {1, 1, {1}}, .response = {value}}})
      .value();
}

// For that observation under a standard normal prior.
double LogFactorOfObservation(double value) {
  return value * value / 4 - std::numbers::ln2 / 2;
}

TEST(BayesFactor, IsTheRatioOfDensitiesAtAPoint) {
  EXPECT_TRUE(HasLogFactor(FirstFactor(NormalAt(0, 1), NormalAt(2, 0.2)),
                           50 + std::log(0.2)));
  EXPECT_TRUE(HasLogFactor(FirstFactor(NormalAt(0, 1), NormalAt(2, 0.2), 2),
                           -2 + std::log(0.2)));
  EXPECT_TRUE(
      HasLogFactor(FirstFactor(NormalAt(0, 1), NormalAt(1e6, 1)), 5e11, 100));
  EXPECT_TRUE(HasOnlyReason(FirstFactor(NormalAt(0, 1), NormalAt(1e200, 1)),
                            "range of doubles"));
}

TEST(BayesFactor, IsTheRatioOfOddsForAnIntervalHoweverSmallEitherMassIs) {
  const Measure prior = NormalAt(0, 1);
  EXPECT_TRUE(HasLogFactor(FirstFactor(prior, NormalAt(0.5, 0.2), 0, 0.1),
                           1.3756862977983221));
  EXPECT_TRUE(HasLogFactor(FirstFactor(prior, NormalAt(60, 1), 0, 0.1),
                           1796.5698650848425));
  EXPECT_TRUE(HasLogFactor(FirstFactor(prior, NormalAt(0, 0.01), 0, 0.5),
                           -1254.6153657115219));
  EXPECT_TRUE(HasLogFactor(FirstFactor(prior, NormalAt(2, 0.2), 2, 1e-200),
                           -2 + std::log(0.2)));
  const BayesFactor excluded = FirstFactor(prior, *Uniform({1}, {2}), 0, 0.5);
  EXPECT_EQ(excluded.log_bayes_factor, kInf);
  EXPECT_EQ(excluded.evidence, Evidence::kExtremeAgainstNull);
  EXPECT_EQ(FirstFactor(prior, *Uniform({1}, {2}), 0, 3).log_bayes_factor,
            -kInf);
}

TEST(BayesFactor, IsTheLimitOfMassesAtEdgesPolesAndZeros) {
  for (const auto& [prior, truth] : std::vector<std::pair<Measure, double>>{
           {*HalfNormal({1}), 2.5794809124539879},
           {*Horseshoe({}, {}), 2.0162838777235454},
           {*Gamma({0.5}, {1}), 2.1184468670848815},
           {*Gamma({3}, {1}), 3.8340748536593946}}) {
    EXPECT_TRUE(HasLogFactor(FirstFactor({}, Observed(prior, 3)), truth));
  }
  EXPECT_TRUE(HasLogFactor(FirstFactor(*Gamma({2}, {1}), *Gamma({2}, {3})),
                           -2 * std::log(3)));
}

TEST(BayesFactor, OfAnAtomDoesNotDependOnItsWeight) {
  for (const double spike : {1e-9, 0.5, 0.999}) {
    for (const double value : {0.5, 3.0, 80.0}) {
      EXPECT_TRUE(HasLogFactor(
          FirstFactor({},
                      Observed(*SpikeAndSlab({spike}, NormalAt(0, 1)), value)),
          LogFactorOfObservation(value)));
    }
  }
}

TEST(BayesFactor, SaysWhyThereIsNoNumber) {
  const Measure normal = NormalAt(0, 1);
  const Measure spiked = *SpikeAndSlab({0.5}, normal);
  const Measure half = *HalfNormal({1});
  const Measure stepped = *Mixture({}, {normal, half});
  EXPECT_TRUE(
      HasOnlyReason(FirstFactor(half, half, -1), "no mass at the null"));
  EXPECT_TRUE(
      HasOnlyReason(FirstFactor(half, half, -1, 1), "no mass at the null"));
  EXPECT_TRUE(HasOnlyReason(FirstFactor(*Beta({2}, {2}), *Beta({5}, {2}), 0, 1),
                            "holds all of the prior"));
  EXPECT_TRUE(HasOnlyReason(FirstFactor(*Atom({}), *Atom({})), "fixes"));
  EXPECT_TRUE(HasOnlyReason(FirstFactor(spiked, normal), "prior has an atom"));
  EXPECT_TRUE(
      HasOnlyReason(FirstFactor(normal, spiked), "posterior has an atom"));
  EXPECT_TRUE(HasOnlyReason(FirstFactor(*Horseshoe({}, {}), normal), "pole"));
  EXPECT_TRUE(HasOnlyReason(FirstFactor(*Gamma({2}, {1}), half),
                            "grows without bound"));
  EXPECT_TRUE(HasOnlyReason(FirstFactor(half, normal), "did not come from"));
  EXPECT_TRUE(HasOnlyReason(FirstFactor(normal, half), "same bounds"));
  EXPECT_TRUE(HasOnlyReason(FirstFactor(normal, stepped), "jumps"));
  EXPECT_TRUE(HasOnlyReason(FirstFactor({}, Observed(*LogNormal({}, {}), 1)),
                            "faster than any power"));
  EXPECT_TRUE(HasOnlyReason(
      FirstFactor(
          {}, *Posterior(*Uniform({0}, {1}), {Formula{"3 * log(p)", {"p"}}})),
      "likelihood has a zero"));
}

TEST(BayesFactor, IsGradedByTheEndOfItsIntervalThatIsNearerToOne) {
  const auto grade = [](double lower, double upper) {
    return GradeEvidence(std::log(lower), std::log(upper));
  };
  EXPECT_EQ(grade(0.2, 9), Evidence::kWeak);
  EXPECT_EQ(grade(2.9, 11), Evidence::kUndetermined);
  EXPECT_EQ(grade(0, 1), Evidence::kUndetermined);
  EXPECT_EQ(grade(3.1, 500), Evidence::kModerateAgainstNull);
  EXPECT_EQ(grade(11, kInf), Evidence::kStrongAgainstNull);
  EXPECT_EQ(grade(31, 32), Evidence::kVeryStrongAgainstNull);
  EXPECT_EQ(grade(101, 102), Evidence::kExtremeAgainstNull);
  EXPECT_EQ(grade(0, 0.3), Evidence::kModerateForNull);
  EXPECT_EQ(grade(0.01, 0.09), Evidence::kStrongForNull);
  EXPECT_EQ(grade(0.01, 0.03), Evidence::kVeryStrongForNull);
  EXPECT_EQ(grade(0, 0.009), Evidence::kExtremeForNull);
}

TEST(BayesFactor, MatchesNamesAndStretchesAPrior) {
  const Measure posterior = *Normal({1, 2, 3}, {1});
  BayesFactorOptions options{
      .center = {0, 0, 1},
      .prior_variables = {{"b", {2}}, {"c"}},
      .posterior_variables = {{"a"}, {"b", {2}, {"b[x]", "b[y]"}}}};
  const BayesFactors named =
      *ComputeBayesFactors(*Normal({0}, {2, 4, 8}), posterior, options);
  ASSERT_EQ(named.factors.size(), 2);
  EXPECT_EQ(named.factors[1].coordinate, 2);
  EXPECT_EQ(named.factors[1].name, "b[1]");
  EXPECT_EQ(named.factors[1].label, "b[y]");
  EXPECT_TRUE(HasLogFactor(named.factors[0], 2 - std::log(2)));
  EXPECT_TRUE(HasLogFactor(named.factors[1], 2 - 1.0 / 32 - std::log(4)));
  EXPECT_THAT(named.prior_only, testing::ElementsAre("c"));
  EXPECT_THAT(named.posterior_only, testing::ElementsAre("a"));
  EXPECT_EQ(WarningCodesOf(named), "UNMATCHED_VARIABLES");

  options.prior_variables.clear();
  const BayesFactors stretched =
      *ComputeBayesFactors(NormalAt(0, 1), posterior, options);
  ASSERT_EQ(stretched.factors.size(), 3);
  EXPECT_EQ(stretched.factors[0].name, "a");
  EXPECT_TRUE(HasLogFactor(stretched.factors[2], 1.5));
}

TEST(BayesFactor, WarnsOfAPriorThatThePosteriorDidNotComeFrom) {
  const auto codes = [](const Measure& prior, const Measure& posterior) {
    return WarningCodesOf(
        ComputeBayesFactors(prior, posterior, {.radius = {0.1}}).value());
  };
  const Measure once = Observed(NormalAt(0, 1), 3);
  EXPECT_EQ(codes(NormalAt(0, 1), once), "");
  EXPECT_EQ(codes(*Mixture({}, {NormalAt(0, 1), NormalAt(0, 1)}), once), "");
  EXPECT_EQ(codes(NormalAt(0, 1), Observed(once, 2)), "");
  EXPECT_EQ(codes(once, Observed(once, 2)), "");
  EXPECT_EQ(codes(NormalAt(0, 1.1), once), "PRIOR_DIFFERS");
  // The two give the null the same mass.
  EXPECT_EQ(codes(NormalAt(-1, 1), Observed(NormalAt(1, 1), 3)),
            "PRIOR_DIFFERS");
  EXPECT_EQ(codes(*HalfNormal({1}), NormalAt(1, 1)), "PRIOR_DIFFERS");
  EXPECT_EQ(codes(NormalAt(0, 1), *HalfNormal({0.2})), "PRIOR_DIFFERS");
  EXPECT_EQ(codes(*HalfNormal({1}), *HalfNormal({0.2})), "");
}

TEST(BayesFactor, BlamesAPoleOnlyWhereThePosteriorLacksIt) {
  for (const double shape : {0.5, 1.0, 2.0}) {
    EXPECT_TRUE(HasOnlyReason(
        FirstFactor(*Gamma({shape}, {1}), *Gamma({shape + 2}, {1})),
        "the likelihood is 0 there"));
  }
  EXPECT_TRUE(HasOnlyReason(FirstFactor(*Gamma({0.5}, {1}), *HalfNormal({1})),
                            "misses the prior's pole"));
  EXPECT_TRUE(HasOnlyReason(FirstFactor(*HalfNormal({1}), *Gamma({0.5}, {1})),
                            "grows without bound"));
}

TEST(BayesFactor, RefusesBadInputByItsField) {
  const Measure one = NormalAt(0, 1);
  const Measure two = *Normal({0, 1}, {1});
  EXPECT_TRUE(IsRefused(ComputeBayesFactors({}, one), "prior is missing"));
  EXPECT_TRUE(IsRefused(ComputeBayesFactors(two, one),
                        "prior has dimension 2; it must have the posterior's"));
  EXPECT_TRUE(IsRefused(ComputeBayesFactors(one, one, {.radius = {-1}}),
                        "radius[0] is -1"));
  EXPECT_TRUE(IsRefused(ComputeBayesFactors(one, one, {.radius = {kInf}}),
                        "radius[0] is Infinity"));
  EXPECT_TRUE(IsRefused(ComputeBayesFactors(one, two, {.center = {1, 2, 3}}),
                        "center has 3 values"));
  EXPECT_TRUE(IsRefused(ComputeBayesFactors(one, two, {.coordinates = {2}}),
                        "coordinates[0] is 2"));
  EXPECT_TRUE(IsRefused(ComputeBayesFactors(one, one,
                                            {.prior_variables = {{"a"}},
                                             .posterior_variables = {{"b"}}}),
                        "no name in common with posterior.variables"));
  EXPECT_TRUE(
      IsRefused(ComputeBayesFactors(one, *WithDimension(one, int64_t{1} << 40)),
                "max_evaluations"));
}

// One draw from each of 4000 equal parts of a law, in a scrambled order.
Measure QuantileDraws(const std::function<double(double)>& quantile) {
  constexpr int64_t kRows = 4000;
  HashedRandom random(1);
  Matrix rows{kRows, 1};
  for (int64_t i = 0; i < kRows; ++i) {
    rows.values.push_back(quantile(
        (static_cast<double>(i * 1543 % kRows) + random.Uniform()) / kRows));
  }
  return DrawsFrom({DrawsKind::kIndependent}, std::move(rows)).value();
}

Measure NormalDraws(double loc, double scale) {
  return QuantileDraws(
      [&](double u) { return loc + scale * NormalQuantile(u); });
}

TEST(BayesFactorOfDraws, ServesEitherSideOrBoth) {
  const double truth = 0.5 + std::log(0.2);
  const Measure prior = NormalDraws(0, 1);
  const Measure posterior = NormalDraws(0.2, 0.2);
  EXPECT_TRUE(HasLogFactor(FirstFactor(NormalAt(0, 1), posterior), truth, 0.2));
  EXPECT_TRUE(HasLogFactor(FirstFactor(prior, NormalAt(0.2, 0.2)), truth, 0.2));
  EXPECT_TRUE(HasLogFactor(FirstFactor(prior, posterior), truth, 0.3));
  EXPECT_TRUE(HasLogFactor(FirstFactor(prior, NormalDraws(0.5, 0.2), 0, 0.1),
                           1.3756862977983221, 0.4));
}

TEST(BayesFactorOfDraws, IsOnlyBoundedFarFromThem) {
  const BayesFactor row = FirstFactor(NormalAt(0, 1), NormalDraws(2, 0.2));
  EXPECT_FALSE(row.log_bayes_factor);
  EXPECT_NE(row.reason, "");
  EXPECT_TRUE(row.assumes_one_mode);
  EXPECT_GT(row.log_lower, std::log(30));
  EXPECT_LT(row.log_lower, 50 + std::log(0.2));
  EXPECT_EQ(row.log_upper, kInf);
}

TEST(BayesFactorOfDraws, AllowsForThePriorsEdgeCornerAndPole) {
  // Each posterior is its prior times a continuous likelihood.
  const Measure half =
      QuantileDraws([](double u) { return -NormalQuantile(u / 2) / 2; });
  EXPECT_TRUE(
      HasLogFactor(FirstFactor(*HalfNormal({1}), half), std::log(0.5), 0.3));
  EXPECT_TRUE(HasOnlyReason(FirstFactor(NormalAt(0, 1), half), "other bounds"));
  EXPECT_TRUE(HasOnlyReason(FirstFactor(*HalfNormal({1}), NormalDraws(1, 1)),
                            "other bounds"));
  const Measure laplace = QuantileDraws([](double u) {
    return u < 0.5 ? std::log(2 * u) : -std::log(2 - 2 * u);
  });
  EXPECT_TRUE(HasLogFactor(FirstFactor(*Laplace({}, {}), laplace), 0, 0.2));
  const Measure gamma =
      QuantileDraws([](double u) { return Square(NormalQuantile(u / 2)) / 8; });
  EXPECT_TRUE(
      HasLogFactor(FirstFactor(*Gamma({0.5}, {1}), gamma), std::log(0.5), 0.3));
  EXPECT_TRUE(
      HasOnlyReason(FirstFactor(*Gamma({3}, {1}), half), "density is 0"));
}

TEST(BayesFactorOfDraws, CountsTiesAtAnAtom) {
  const Measure prior = *SpikeAndSlab({0.5}, NormalAt(0, 1));
  const Measure sparse = QuantileDraws(
      [](double u) { return u < 0.2 ? 0 : NormalQuantile((u - 0.2) / 0.8); });
  EXPECT_TRUE(HasLogFactor(FirstFactor(prior, sparse), std::log(4), 0.15));
  const BayesFactor untied = FirstFactor(prior, NormalDraws(2, 0.2));
  EXPECT_FALSE(untied.log_bayes_factor);
  EXPECT_LT(untied.log_lower, std::log(4000));
  EXPECT_THAT(untied.reason, testing::HasSubstr("land exactly"));
}

}  // namespace
}  // namespace localmass::core
