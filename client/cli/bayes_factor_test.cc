#include <gmock/gmock.h>

#include <cmath>
#include <numbers>
#include <random>
#include <string>

#include "absl/strings/str_cat.h"
#include "client/cli/testing.h"
#include "client/testing/folder.h"
#include "localmass/v1/bayes_factor.pb.h"
#include "server/testing/server_process.h"

namespace localmass::cli {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using Factors = v1::ComputeBayesFactorsResponse;

// The Savage-Dickey ratio at 0 of two normals, of which the prior is centered.
double LogFactorOfNormals(double prior_scale, double mean, double scale) {
  return std::log(scale / prior_scale) + mean * mean / (2 * scale * scale);
}

double OnlyLogFactor(Arguments arguments) {
  arguments.insert(arguments.begin(), "bayes-factor");
  const auto response = Json<Factors>(arguments);
  return response.factors_size() == 1 ? response.factors(0).log_bayes_factor()
                                      : NAN;
}

class BayesFactorCommand : public client_testing::FolderTest {};

TEST_F(BayesFactorCommand, TestsAPointOrAnInterval) {
  EXPECT_NEAR(OnlyLogFactor({"normal(3, 2)", "normal(4, 0.5)", "--at", "3"}),
              LogFactorOfNormals(2, 1, 0.5), 1e-9);
  const auto log_odds = [](double scale) {
    const double inside = std::erf(0.1 / scale / std::numbers::sqrt2);
    return std::log(inside / (1 - inside));
  };
  EXPECT_NEAR(OnlyLogFactor({"normal(0, 2)", "normal(0, 0.1)", "--radius=0.1"}),
              log_odds(2) - log_odds(0.1), 1e-9);
}

TEST_F(BayesFactorCommand, TakesASavedFitsOwnPrior) {
  // Orthogonal columns: a and b have the precision 4 + 1/4, and sums 4 and 6.
  const std::string saved = Path("posterior.json");
  ASSERT_EQ(
      Localmass({"fit", Write("data.csv", "y,b\n2,1\n3,1\n-1,-1\n0,-1\n"),
                 "--response=y", "--family=gaussian", "--noise-scale=1",
                 "--prior=normal(loc=0, scale=2)", "--save-posterior", saved})
          .code,
      0);
  const double variance = 1 / 4.25;
  EXPECT_NEAR(OnlyLogFactor({saved, "--select", "b"}),
              LogFactorOfNormals(2, 6 * variance, std::sqrt(variance)), 1e-6);
  EXPECT_NEAR(OnlyLogFactor({saved, "--derive", "gap = b - intercept"}),
              LogFactorOfNormals(2 * std::numbers::sqrt2, 2 * variance,
                                 std::sqrt(2 * variance)),
              1e-6);
}

TEST_F(BayesFactorCommand, NamesTheOwnPrior) {
  const std::string posterior = R"(posterior {
      prior {normal {loc: 0 scale: [2, 3]}}
      factors {formula {log_likelihood: "-a^2 - b^2" parameters: ["a", "b"]}}})";
  const auto printed = [&](const char* flag) {
    return Localmass({"bayes-factor", posterior, flag}).out;
  };
  EXPECT_THAT(printed("--at=0"),
              HasSubstr("\nThe model's own prior is a ~ normal(0, 2); b ~ "
                        "normal(0, 3). Each factor depends on the prior's"));
  EXPECT_THAT(printed("--select=b"), HasSubstr("prior is b ~ normal(0, 3)."));
  EXPECT_THAT(printed("--derive=gap = a - b"),
              HasSubstr("prior is normal(0, [2, 3])."));
}

TEST_F(BayesFactorCommand, KeepsConstraintsInTheDerivedPrior) {
  // The data are flat, so that the factor is 1. Without the constraint, the
  // prior's odds would be 0.52 where they are 2.15.
  const std::string posterior = R"(posterior {
      prior {normal {}} factors {constraint {half_space {normal: 1}}}
      factors {formula {log_likelihood: "0 * x" parameters: "x"}}})";
  EXPECT_NEAR(
      OnlyLogFactor({posterior, "--derive=y = 2 * x", "--at=1", "--radius=1"}),
      0, 0.1);
}

TEST_F(BayesFactorCommand, BoundsWhatDrawsDoNotReach) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): tests must repeat.
  std::mt19937 random(5);
  std::normal_distribution<double> normal(6, 1);
  std::string text = "far\n";
  for (int i = 0; i < 2000; ++i) absl::StrAppend(&text, normal(random), "\n");
  const Arguments command = {"bayes-factor", "normal(0, 5)",
                             Write("draws.csv", text), "--report",
                             Path("page.html")};
  const auto response = Json<Factors>(command);
  ASSERT_EQ(response.factors_size(), 1);
  EXPECT_FALSE(response.factors(0).has_log_bayes_factor());
  EXPECT_GT(response.factors(0).log_lower(), std::log(3));
  EXPECT_LT(response.factors(0).log_lower(), LogFactorOfNormals(5, 6, 1));
  EXPECT_THAT(Localmass(command).out,
              AllOf(HasSubstr("at least"), HasSubstr("assumes one mode")));
  EXPECT_THAT(server::ReadFile(Path("page.html")),
              AllOf(HasSubstr("<dt>Prior</dt><dd>normal(0, 5)</dd>"),
                    HasSubstr("<svg")));
}

TEST_F(BayesFactorCommand, NotesThatOnePriorServesSeveralVariables) {
  const std::string named =
      "normal {loc: [0, 1]} variables {name: 'a'} variables {name: 'b'}";
  EXPECT_THAT(Localmass({"bayes-factor", "normal(0, 5)", named}).err,
              HasSubstr("The one prior is used for each of a, b."));
  EXPECT_EQ(Localmass({"bayes-factor", "normal(0, [5, 2])", named}).err, "");
  EXPECT_EQ(
      Localmass({"bayes-factor", "normal(0, 5)", named, "--select=b"}).err, "");
}

TEST_F(BayesFactorCommand, NotesThatDrawsComeFromAnApproximation) {
  std::string rows = "lp__,x\n";
  for (int i = 0; i < 200; ++i) absl::StrAppend(&rows, "0,", std::sin(i), "\n");
  const auto printed = [&](const std::string& method, const char* flag) {
    return Localmass({"bayes-factor", "normal()", flag,
                      Write("run.csv", "# method = " + method + "\n" + rows)})
        .out;
  };
  for (const char* flag : {"--select=x", "--derive=y = 2 * x"}) {
    EXPECT_THAT(printed("laplace", flag),
                AllOf(HasSubstr("APPROXIMATE_DRAWS"),
                      HasSubstr("\nThe draws seem to come from an approx")));
    EXPECT_THAT(printed("sample", flag),
                AllOf(HasSubstr("BF10"), testing::Not(HasSubstr("approx"))));
  }
}

TEST_F(BayesFactorCommand, SaysWhatItLacks) {
  EXPECT_EQ(Localmass({"bayes-factor"}).code, 2);
  EXPECT_EQ(Localmass({"bayes-factor", "normal()", ""}).code, 2);
  // A null that is read off the posterior is no hypothesis.
  EXPECT_EQ(
      Localmass({"bayes-factor", "normal()", "normal()", "--at=mode"}).code, 2);
  EXPECT_THAT(Localmass({"bayes-factor", "normal()"}).err,
              HasSubstr("put the prior first"));
  EXPECT_THAT(
      Localmass({"bayes-factor", "normal()", "normal()", "--radius=-1"}).err,
      HasSubstr("--radius"));
}

TEST(Help, ListsTheFamilies) {
  for (const Arguments& arguments :
       {Arguments{"--help"}, {"mass", "--help"}, {"fit", "--help"}}) {
    EXPECT_THAT(Localmass(arguments).out,
                AllOf(HasSubstr("half_cauchy(scale)"),
                      HasSubstr("truncated(measure, lower, upper)")));
  }
}

}  // namespace
}  // namespace localmass::cli
