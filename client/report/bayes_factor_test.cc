#include <gtest/gtest.h>

#include <string>

#include "client/report/report.h"
#include "client/testing/matchers.h"

namespace localmass::report {
namespace {

using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;

v1::ComputeBayesFactorsResponse FactorsOf(const std::string& text) {
  return client_testing::FromText<v1::ComputeBayesFactorsResponse>(text);
}

constexpr char kHugeFactor[] = R"(factors {
    name: "big" log_bayes_factor: 5000 log_lower: 5000 log_upper: 5000
    evidence: EVIDENCE_EXTREME_AGAINST_NULL})";
constexpr char kBoundedFactor[] = R"(factors {
    coordinate: 1 name: "=far" log_lower: 4 log_upper: inf assumes_one_mode: true
    evidence: EVIDENCE_VERY_STRONG_AGAINST_NULL reason: "No draw, here."})";
constexpr char kFactorForNull[] = R"(factors {
    coordinate: 2 center: 1000000.5 radius: 0.1 log_bayes_factor: -2
    log_lower: -2.5 log_upper: -1.5 evidence: EVIDENCE_MODERATE_FOR_NULL})";

TEST(BayesFactorReport, PrintsAFactorThatADoubleCannotHold) {
  const auto response = FactorsOf(kHugeFactor);
  EXPECT_THAT(Rows(response)[1],
              ElementsAre("big", "0", "2.97e+2171", "[2.97e+2171, 2.97e+2171]",
                          "extreme against the null"));
  EXPECT_EQ(Conclusion(response),
            "There is extreme evidence against the null that big is 0: the "
            "data favour the alternative by a factor of 2.97e+2171.");
}

TEST(BayesFactorReport, TurnsAFactorForTheNullAround) {
  EXPECT_EQ(Conclusion(FactorsOf(kFactorForNull)),
            "There is moderate evidence for the null that coordinate [2] is "
            "within 0.1 of 1000000.5: the data favour the null by a factor of "
            "7.39 (interval 4.48 to 12.2).");
}

TEST(BayesFactorReport, NeverShowsABoundAsAValue) {
  const auto response = FactorsOf(kBoundedFactor);
  EXPECT_THAT(Rows(response)[1],
              ElementsAre("=far", "0", "> 54.5", "[54.5, inf]",
                          "at least very strong against the null"));
  EXPECT_THAT(Conclusion(response),
              testing::AllOf(HasSubstr("by a factor of at least 54.5."),
                             HasSubstr("only a bound, which assumes one mode"),
                             HasSubstr("The model gives the number")));
  EXPECT_THAT(Csv(response),
              EndsWith("\n1,'=far,'=far,0,0,,,4,inf,very_strong_against_null,"
                       "true,\"No draw, here.\"\n"));
}

TEST(BayesFactorReport, SaysWhenThereIsNoFiniteFactor) {
  EXPECT_THAT(Conclusion(FactorsOf(R"(factors {
      name: "s" log_bayes_factor: inf log_lower: inf log_upper: inf
      evidence: EVIDENCE_EXTREME_AGAINST_NULL})")),
              EndsWith("the posterior rules out the null."));
  const auto unknown = FactorsOf(R"(factors {
      name: "s" log_lower: -inf log_upper: inf evidence: EVIDENCE_UNDETERMINED
      reason: "The prior has no mass there."})");
  EXPECT_THAT(Rows(unknown)[1],
              ElementsAre("s", "0", "undetermined", "", "undetermined"));
  EXPECT_THAT(Table(unknown), HasSubstr("\ns: The prior has no mass there.\n"));
}

TEST(BayesFactorReport, OpensWithADoubtAboutThePrior) {
  EXPECT_THAT(Conclusion(FactorsOf(std::string(kHugeFactor) +
                                   "warnings {code: 'PRIOR_DIFFERS'}")),
              testing::StartsWith("The posterior does not seem to come from"));
}

TEST(BayesFactorReport, CountsSeveralAndNamesTheStrongest) {
  EXPECT_THAT(
      Conclusion(FactorsOf(std::string(kBoundedFactor) + kHugeFactor +
                           kFactorForNull)),
      testing::AllOf(
          HasSubstr("against the null for 2 of 3 parameters (=far, big). It "
                    "supports the null for 1 ([2])."),
          HasSubstr("extreme evidence against the null that big is 0"),
          HasSubstr("For =far, the posterior's draws give only a bound")));
}

}  // namespace
}  // namespace localmass::report
