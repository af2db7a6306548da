#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <filesystem>
#include <fstream>
#include <numbers>
#include <sstream>
#include <utility>

#include "client/cli/options.h"
#include "client/cli/testing.h"
#include "client/io/measure_argument.h"
#include "localmass/v1/batch.pb.h"
#include "server/testing/server_process.h"

namespace localmass::cli {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::StartsWith;
using Response = v1::AnalyzeModelResponse;

// The odds of a cure are 1/2 in arm a and 3 in arm b.
constexpr char kTrial[] =
    "arm,cured\na,yes\na,no\na,no\nb,yes\nb,yes\nb,yes\nb,no\n";

auto Near(double value) { return DoubleNear(value, 1e-7); }

class FitTest : public testing::Test {
 protected:
  std::string Write(const std::string& name, const std::string& text) const {
    std::ofstream(folder / name) << text;
    return folder / name;
  }

  Arguments Fit(const std::string& table, Arguments flags) const {
    flags.insert(flags.begin(), {"fit", Write("data.csv", table)});
    return flags;
  }

  Arguments Trial(Arguments flags) const {
    flags.insert(flags.end(), {"--response=cured", "--family=logistic"});
    return Fit(kTrial, flags);
  }

  server::TemporaryFolder folder;
  const std::string laplace = folder / "laplace.txtpb";
  const std::string posterior = folder / "posterior.json";
};

TEST_F(FitTest, FindsTheLogOddsOfCategories) {
  EXPECT_THAT(Json<Response>(Trial({})).maximum_likelihood(),
              ElementsAre(Near(std::log(0.5)), Near(std::log(6))));
  EXPECT_THAT(Json<Response>(Trial({"--no-intercept"})).maximum_likelihood(),
              ElementsAre(Near(std::log(0.5)), Near(std::log(3))));
}

TEST_F(FitTest, SaysWhatItFittedInEveryFormat) {
  const auto describes = AllOf(HasSubstr("Parameters: intercept, arm[b]\n"),
                               HasSubstr("arm has the reference level a\n"),
                               HasSubstr("Prior: intercept ~ normal(0, "));
  const Outcome table = Localmass(Trial({}));
  EXPECT_THAT(table.out, AllOf(describes, HasSubstr("elpd"),
                               HasSubstr("The model is regular")));
  // A log odds ratio has the variance 1/1 + 1/2 + 1/3 + 1/1.
  const Outcome csv = Localmass(Trial({"--format=csv"}));
  EXPECT_THAT(csv.out, HasSubstr("\nstandard_error,arm[b],1.6832"));
  EXPECT_THAT(csv.err, describes);
  EXPECT_THAT(Localmass(Trial({"--format=json"})).err, describes);
}

TEST_F(FitTest, ARegressionAndItsFormulaHaveTheConjugateAnswer) {
  // The posterior is normal(1.5, 0.5), and the held-out row is at the mean.
  const std::string held_out = Write("new.csv", "y\n2\n");
  for (Arguments flags :
       {Arguments{"--response=y", "--family=gaussian", "--noise-scale=1"},
        Arguments{"--formula=normal_lpdf(y, m, 1)"}}) {
    flags.insert(flags.end(), {"--prior=normal(0, 1)", "--held-out", held_out});
    const auto fit = Json<Response>(Fit("y\n1\n2\n3\n", flags));
    EXPECT_THAT(fit.maximum_likelihood(), ElementsAre(Near(2)));
    EXPECT_THAT(fit.maximum_a_posteriori(), ElementsAre(Near(1.5)));
    const double log_root = std::log(2 * std::numbers::pi) / 2;
    EXPECT_THAT(fit.laplace_free_energy(),
                Near(3 * log_root + std::log(2) + 2.5));
    EXPECT_THAT(fit.maximum_likelihood_losses().generalization().value(),
                Near(log_root));
    EXPECT_NEAR(fit.losses().generalization().value(),
                log_root + std::log(1.25) / 2 + 0.1, 5e-3);
  }
}

// Six rows have the mean 51, whose standard error is 12 if the noise is 29.4.
constexpr char kLargeEffect[] = "y\n21\n81\n21\n81\n21\n81\n";

TEST_F(FitTest, WarnsInEveryFormatWhereADefaultPriorMovesAnEstimate) {
  // The posterior's mean is 51 / (1 + 1.44).
  const auto warns = HasSubstr(
      "The default prior moves the MAP of m from 51 (standard error 12) to "
      "20.9. Choose a prior with --prior ");
  const std::string page = folder / "page.html";
  for (const char* flag :
       {"--format=table", "--format=json", "--format=csv", "--laplace-only"}) {
    const Outcome outcome =
        Localmass(Fit(kLargeEffect, {"--formula=normal_lpdf(y, m, 29.4)", flag,
                                     "--report", page}));
    EXPECT_THAT(outcome.out + outcome.err,
                AllOf(HasSubstr("DEFAULT_PRIOR_MATTERS"), warns))
        << flag;
    std::ostringstream html;
    html << std::ifstream(page).rdbuf();
    EXPECT_THAT(html.str(), warns);
  }
}

TEST_F(FitTest, BlamesOnlyThePriorsThatTheUserDidNotChoose) {
  const auto warning = [&](const std::string& table, Arguments flags) {
    flags.emplace_back("--laplace-only");
    const auto fit = Json<Response>(Fit(table, flags));
    for (const v1::Warning& it : fit.warnings()) {
      if (it.code() == "DEFAULT_PRIOR_MATTERS") return it.message();
    }
    return std::string();
  };
  EXPECT_EQ(warning(kTrial, {"--response=cured", "--family=logistic"}), "");
  EXPECT_EQ(warning(kLargeEffect, {"--formula=normal_lpdf(y, m, 29.4)",
                                   "--prior=normal(loc=0, scale=10)"}),
            "");
  // The user's prior on b is what moves a from its maximum likelihood.
  EXPECT_EQ(warning("x,y\n1,2\n2,4\n3,6\n",
                    {"--formula=normal_lpdf(y, a + b * x, 0.1)",
                     "--prior=b=normal(0, 0.001)"}),
            "");
  // The prior holds m near 0, and s grows to make up for it.
  EXPECT_THAT(warning("y\n499\n501\n499\n501\n499\n501\n",
                      {"--formula=normal_lpdf(y, m, s)",
                       "--prior=s=half_cauchy(scale=2)"}),
              AllOf(HasSubstr("MAP of m from 500 "), HasSubstr("--prior 'm="),
                    HasSubstr("other parameters move the MAP of s"),
                    Not(HasSubstr("prior moves the MAP of s"))));
  // Separation and collinear columns leave the estimates to the prior.
  EXPECT_THAT(warning("x,y\n-2,0\n-1,0\n1,1\n2,1\n",
                      {"--response=y", "--family=logistic"}),
              HasSubstr("say less about x than its default prior"));
  EXPECT_THAT(warning("feet,inches,y\n1,12,1\n2,24,3\n3,36,1\n",
                      {"--response=y", "--family=poisson"}),
              AllOf(HasSubstr("about feet"), HasSubstr("about inches"),
                    Not(HasSubstr("intercept"))));
}

TEST_F(FitTest, WarnsOfTheDefaultPriorsAlongARidge) {
  const Outcome outcome = Localmass(Fit(
      "y\n1\n2\n3\n", {"--formula=normal_lpdf(y, a * b, 1)", "--no-temper"}));
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("say less about a than"),
                                 HasSubstr("say less about b than")));
}

TEST_F(FitTest, WarnsWhereAnEstimatedNoiseScaleNarrowsTheIntervals) {
  const auto warns = HasSubstr("NOISE_TAKEN_AS_KNOWN");
  const auto output = [&](const std::string& table, Arguments flags) {
    flags.insert(flags.end(), {"--response=y", "--family=gaussian"});
    return Localmass(Fit(table, flags)).out;
  };
  // Student's t with 5 degrees of freedom has the quantile 2.571.
  EXPECT_THAT(output(kLargeEffect, {}),
              AllOf(warns, HasSubstr(" 31% wider"), HasSubstr("Bayes factor"),
                    HasSubstr("--formula 'normal_lpdf(y, intercept, sigma)' "
                              "--prior 'intercept=normal(0, 590)' "
                              "--prior 'sigma=log_normal(3.5, 3)'")));
  EXPECT_THAT(output(kLargeEffect, {"--noise-scale=30"}), Not(warns));
  // The widening is 5.1% with 25 degrees of freedom, and 4.9% with 26.
  std::string table = "y\n";
  for (int row = 0; row < 26; ++row) table += row % 2 == 0 ? "1\n" : "2\n";
  EXPECT_THAT(output(table, {}), warns);
  EXPECT_THAT(output(table + "1\n", {}), Not(warns));
}

TEST_F(FitTest, TakesPredictorsByName) {
  for (const char* flag : {"--predictors=x", "--select=x"}) {
    const auto fit =
        Json<Response>(Fit("junk,x,y\n?,0,1\n,0,3\n5,1,6\n",
                           {"--response=y", "--family=poisson", flag}));
    EXPECT_THAT(fit.maximum_likelihood(),
                ElementsAre(Near(std::log(2)), Near(std::log(3))));
  }
}

TEST_F(FitTest, ReportsAnIrregularModelInPlaceOfLargeEstimates) {
  for (const auto& [table, cause] :
       {std::pair("a,b,y\n0,1,1\n0,1,1\n2,1,0\n1,1,0\n", "collinear"),
        std::pair("a,y\n0,1\n0,1\n2,0\n1,0\n", "separate the responses"),
        std::pair("x,y\n-1,0\n0,0\n0,1\n1,1\n", "separate the responses")}) {
    const Arguments arguments =
        Fit(table, {"--response=y", "--family=logistic"});
    const auto fit = Json<Response>(arguments);
    EXPECT_TRUE(fit.has_regular() && !fit.regular()) << table;
    EXPECT_THAT(fit.maximum_likelihood(), IsEmpty());
    EXPECT_TRUE(fit.has_free_energy());
    EXPECT_THAT(Localmass(arguments).out,
                AllOf(ContainsRegex(std::string("not regular: .*") + cause),
                      Not(HasSubstr("max. likelihood"))));
  }
}

TEST_F(FitTest, ARefusalNamesTheFlagToChange) {
  const auto refusal = [&](const Arguments& flags) {
    return Localmass(Fit("y\n1\n2\n4\n", flags)).err;
  };
  const std::string formula = "--formula=normal_lpdf(y, m, s)";
  EXPECT_THAT(refusal({formula}),
              AllOf(HasSubstr("--formula is NaN at (m, s) = "),
                    HasSubstr("--prior 'NAME=log_normal(0, 1)'")));
  EXPECT_THAT(refusal({formula, "--prior=s=log_normal(0, 1)"}), IsEmpty());
  EXPECT_THAT(refusal({formula, "--prior=s=gamma(-1, 1)"}),
              HasSubstr("--prior of s: gamma.shape[0] is -1"));
  EXPECT_THAT(refusal({formula, "--prior=gamma(-1, 1)"}),
              HasSubstr("--prior: gamma.shape[0] is -1"));
}

TEST_F(FitTest, NamesCollinearColumns) {
  EXPECT_THAT(Localmass(Fit("feet,inches,y\n1,12,0\n2,24,3\n3,36,1\n",
                            {"--response=y", "--family=poisson"}))
                  .out,
              AllOf(ContainsRegex("COLLINEAR_COLUMNS: [^\n]*inches"),
                    HasSubstr("not regular: its columns are collinear")));
}

TEST_F(FitTest, EveryCommandTakesTheSavedMeasures) {
  const auto fit = Json<Response>(
      Trial({"--prior=normal(0, 1)", "--laplace-only", "--save-laplace",
             laplace, "--save-posterior", posterior}));
  const auto saved = io::ReadMeasure(laplace);
  ASSERT_EQ(saved.status(), absl::OkStatus());
  EXPECT_EQ(saved->gaussian().SerializeAsString(),
            fit.laplace().SerializeAsString());
  for (const std::string& file : {laplace, posterior}) {
    EXPECT_EQ(Localmass({"mass", file, "--select=arm[b]"}).code, 0);
    EXPECT_THAT(
        Json<v1::EstimateMassIndexResponse>({"index", file, "--at=mode"})
            .exponent()
            .value(),
        Near(2));
  }
  // At the MAP, the densities' ratio is that of the two evidences.
  const auto compared = Json<v1::ComputeReKlBoundsResponse>(
      {"compare", posterior, laplace, "--at=mode", "--radii=1e-3"});
  const auto whole = Json<Response>(Trial({"--prior=normal(0, 1)"}));
  EXPECT_NEAR(compared.log_density_ratio().value(),
              whole.laplace_free_energy() - whole.free_energy().value(), 0.01);
  const auto audit = Json<v1::AuditCoordinatesResponse>(
      {"audit", posterior, laplace, "--at=mode", "--radius=0.5", "--all"});
  ASSERT_EQ(audit.findings_size(), 2);
  EXPECT_EQ(audit.findings(1).name(), "arm[b]");
  EXPECT_THAT(audit.findings(1).center(), Near(fit.maximum_a_posteriori(1)));
}

TEST_F(FitTest, LaplaceLosesTheLowerTailOfTheBreastCancerPosterior) {
  const Outcome fit =
      Localmass({"fit", "examples/uci/breast_cancer_0.csv", "--response=label",
                 "--family=logistic", "--prior=normal(0, 2)", "--laplace-only",
                 "--save-laplace", laplace, "--save-posterior", posterior});
  ASSERT_EQ(fit.code, 0) << fit.err;
  const auto pc1 = [&](Arguments flags) {
    flags.insert(flags.begin(), {"audit", posterior, laplace});
    const auto audit = Json<v1::AuditCoordinatesResponse>(flags);
    return audit.findings().empty() ? v1::Finding() : audit.findings(0);
  };
  const auto strongest = pc1({});
  EXPECT_EQ(strongest.name(), "pc1");
  EXPECT_THAT(strongest.verdict(),
              testing::AnyOf(v1::VERDICT_LOST, v1::VERDICT_GAINED));
  EXPECT_EQ(pc1({"--select=pc1", "--at=-6", "--radius=2"}).verdict(),
            v1::VERDICT_LOST);
  EXPECT_EQ(pc1({"--select=pc1", "--at=0", "--radius=2.2"}).verdict(),
            v1::VERDICT_GAINED);
  Arguments compare = {"compare", posterior, laplace, "--radii=0.1"};
  EXPECT_THAT(Localmass(compare).out, HasSubstr("FAR_FROM_MASS"));
  compare.emplace_back("--at=mode");
  EXPECT_THAT(Localmass(compare).out,
              AllOf(HasSubstr("q/p"), Not(HasSubstr("FAR_FROM_MASS"))));
}

TEST_F(FitTest, AMeasureThatCannotBeSavedFailsAfterTheAnswer) {
  const Outcome outcome =
      Localmass(Trial({"--prior=atom(0)", "--save-laplace", laplace,
                       "--save-posterior", posterior}));
  EXPECT_EQ(outcome.code, 1);
  EXPECT_THAT(outcome.out, HasSubstr("not regular"));
  EXPECT_THAT(outcome.err, HasSubstr("laplace.txtpb was not written"));
  EXPECT_FALSE(std::filesystem::exists(laplace));
  EXPECT_TRUE(std::filesystem::exists(posterior));
}

TEST(CallCommand, AnalysesAModelAloneOrInABatch) {
  const std::string request = R"({"model": {"prior": {"normal": {}}, "factors":
    [{"formula": {"log_likelihood": "3 * rate", "parameters": ["rate"]}}]},
    "laplace_only": true})";
  EXPECT_THAT(Localmass({"call", "AnalyzeModel", "--format=csv"}, request).out,
              StartsWith("quantity,parameter,value,lower,upper\n"
                         "maximum_a_posteriori,rate,"));
  const auto batch = Json<v1::RunBatchResponse>(
      {"call", "RunBatch"},
      R"({"calls": [{"analyze_model": )" + request + "}]}");
  ASSERT_EQ(batch.results_size(), 1);
  EXPECT_THAT(batch.results(0).analyze_model().maximum_a_posteriori(),
              ElementsAre(Near(3)));
}

TEST(FitFlags, TemperOnlyWhereTheyAskForIt) {
  const auto temper = [](const std::vector<std::string>& flags) {
    Arguments arguments = {"fit", "t.csv", "--formula=a*x"};
    arguments.insert(arguments.end(), flags.begin(), flags.end());
    std::ostringstream text;
    return std::get<Options>(ParseCommandLine(arguments, text, text)).temper;
  };
  EXPECT_EQ(temper({}), std::nullopt);
  EXPECT_EQ(temper({"--temper"}), true);
  EXPECT_EQ(temper({"--no-temper"}), false);
  EXPECT_EQ(
      Localmass({"fit", "t.csv", "--formula=a*x", "--temper", "--laplace-only"})
          .code,
      2);
}

}  // namespace
}  // namespace localmass::cli
