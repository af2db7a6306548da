#include "client/cli/run.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <csignal>
#include <fstream>
#include <numbers>
#include <random>
#include <sstream>

#include "absl/strings/str_cat.h"
#include "client/cli/testing.h"
#include "localmass/v1/batch.pb.h"
#include "server/testing/server_process.h"

namespace localmass::cli {
namespace {

using ::testing::ContainsRegex;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::StartsWith;

double Mass(const Arguments& arguments) {
  const auto response = Json<v1::ComputeBallMassResponse>(arguments);
  return response.masses().empty() ? NAN : response.masses(0).mass();
}

TEST(MassCommand, SendsEachFlag) {
  const double within_one = std::erf(1 / std::numbers::sqrt2);
  EXPECT_NEAR(Mass({"mass", "normal(-3, 2)", "--at", "-3", "--radii", "2"}),
              within_one, 1e-13);
  EXPECT_NEAR(
      Mass({"mass", "normal {loc: [-1, 5]}", "--at", "-1,5", "--radii", "1"}),
      1 - std::exp(-0.5), 1e-12);
  EXPECT_NEAR(Mass({"mass", "normal()", "--dimension", "010", "--norm", "max",
                    "--radii", "1"}),
              std::pow(within_one, 10), 1e-13);
  EXPECT_EQ(
      Json<v1::ComputeBallMassResponse>({"mass", "cauchy(0, 1)"}).masses_size(),
      12);
}

TEST(MassCommand, PrintsAMassThatUnderflows) {
  // 1 - exp(-r^2 / 2) in the plane.
  const Outcome outcome =
      Localmass({"mass", "normal()", "--dimension", "2", "--radii", "1e-300"});
  EXPECT_THAT(outcome.out, EndsWith("has probability 5e-601.\n"));
}

TEST(AtMode, IsTheCenterOfASymmetricMeasure) {
  const double within_one = std::erf(1 / std::numbers::sqrt2);
  EXPECT_NEAR(Mass({"mass", "normal(7, 1)", "--at=mode", "--radii=1"}),
              within_one, 1e-13);
  const std::string named =
      "normal {loc: [3, 9]} variables {name: 'a'} "
      "variables {name: 'b'}";
  EXPECT_NEAR(Mass({"mass", named, "--select=b", "--at=mode", "--radii=1"}),
              within_one, 1e-13);
  const Outcome index = Localmass({"index", "horseshoe(2, 1)", "--at=mode"});
  EXPECT_THAT(index.out, HasSubstr("(log 1/r)^1"));
  EXPECT_EQ(index.err, "Note: The mode is at 2.\n");
  EXPECT_THAT(Localmass({"mass", "gamma(2, 1)", "--at=mode"}).err,
              HasSubstr("give the point's coordinates"));
}

TEST(IndexCommand, ReadsTheCurveThatMassWrites) {
  const server::TemporaryFolder folder;
  const std::string path = folder / "curve.csv";
  std::ofstream(path) << Localmass({"mass", "gamma(3, 1)", "--radii",
                                    "1e-40:1e-10:30", "--format", "csv"})
                             .out;
  const auto index = Json<v1::EstimateMassIndexResponse>(
      {"index", "--curve", path, "--dimension", "1"});
  EXPECT_EQ(index.basis(), v1::BASIS_NUMERICAL);
  EXPECT_NEAR(index.exponent().value(), 3, 1e-6);
  EXPECT_THAT(Localmass({"index", "--curve", path}).err,
              HasSubstr("add --dimension"));
}

TEST(IndexCommand, DerivesAtTheCenter) {
  EXPECT_THAT(Localmass({"index", "horseshoe(2, 1)", "--at", "2"}).out,
              HasSubstr("mass falls like r^1 (log 1/r)^1"));
}

TEST(CompareCommand, TakesTheTargetFirst) {
  const auto response = Json<v1::ComputeReKlBoundsResponse>(
      {"compare", "normal(0, 1)", "normal(1, 2)", "--radii", "inf", "--alpha",
       "1"});
  ASSERT_EQ(response.balls_size(), 1);
  // KL(N(1, 4) || N(0, 1)).
  EXPECT_NEAR(response.balls(0).approximation_to_target().divergence(),
              2 - std::log(2), 1e-9);
}

class FilesTest : public testing::Test {
 protected:
  // 2,000 draws of the standard normals mu and tau, with tau scaled.
  std::string Draws(const std::string& name, unsigned seed,
                    double scale) const {
    std::mt19937 random(seed);
    std::normal_distribution<double> normal;
    std::ofstream file(folder / name);
    file << "mu,tau\n";
    for (int i = 0; i < 2000; ++i) {
      file << normal(random) << ",";
      file << scale * normal(random) << "\n";
    }
    return folder / name;
  }

  std::string Write(const std::string& name, const std::string& text) const {
    std::ofstream(folder / name) << text;
    return folder / name;
  }

  server::TemporaryFolder folder;
};

TEST_F(FilesTest, TheGateTellsKeptFromChangedFromInconclusive) {
  const std::string target = Draws("target.csv", 1, 1);
  const std::string narrow = Draws("narrow.csv", 2, 0.3);
  const Outcome lost = Localmass({"audit", target, narrow, "--gate"});
  EXPECT_EQ(lost.code, 3) << lost.err;
  EXPECT_THAT(lost.out, HasSubstr("lost mass at 1 of 2 parameters. For tau"));
  EXPECT_EQ(Localmass({"audit", target, narrow}).code, 0);
  EXPECT_EQ(
      Localmass({"audit", target, narrow, "--gate", "--select", "mu"}).code, 0);
  EXPECT_EQ(
      Localmass({"audit", target, narrow, "--gate", "--radius", "0.2"}).code,
      3);
  EXPECT_EQ(
      Localmass({"audit", target, narrow, "--gate", "--radius", "1e-4"}).code,
      4);
}

TEST(AuditCommand, SendsEachFlag) {
  const auto audit = [](Arguments flags) {
    flags.insert(flags.begin(), {"audit", "normal(0, 1)",
                                 "normal {loc: [0, 1, 3]}", "--radius", "0.5"});
    return Json<v1::AuditCoordinatesResponse>(flags);
  };
  EXPECT_EQ(audit({}).verdict(), v1::VERDICT_LOST);
  EXPECT_EQ(audit({"--at", "3"}).verdict(), v1::VERDICT_GAINED);
  EXPECT_EQ(audit({"--factor", "1000"}).verdict(), v1::VERDICT_KEPT);
  const auto top = audit({"--top", "1"});
  ASSERT_EQ(top.findings_size(), 1);
  EXPECT_EQ(top.findings(0).coordinate(), 2);
  const auto all = audit({"--all"});
  ASSERT_EQ(all.findings_size(), 3);
  EXPECT_EQ(all.findings(0).coordinate(), 0);
}

TEST(AuditCommand, GatesOnASpikeOfTheResolutionAndOnDependenceIfAsked) {
  const std::string spiked =
      "mixture {weights: [1, 49] components {normal {scale: 0.001}} "
      "components {normal {}}}";
  const Outcome lost = Localmass({"audit", spiked, "normal()", "--gate"});
  EXPECT_EQ(lost.code, 3);
  EXPECT_THAT(lost.out, HasSubstr("lost spike near 0"));
  EXPECT_THAT(Localmass({"audit", spiked, "normal()", "--format=json"}).out,
              HasSubstr("\"center\": "));
  EXPECT_EQ(Localmass({"audit", spiked, "normal(0, 1.3)", "--gate",
                       "--factor=9", "--resolution=0.03"})
                .code,
            0);
  const std::string correlated =
      "gaussian {covariance {rows: 2 columns: 2 values: [1, 0.9, 0.9, 1]}}";
  const Outcome marginal =
      Localmass({"audit", correlated, "normal()", "--gate"});
  EXPECT_EQ(marginal.code, 0);
  EXPECT_THAT(marginal.out, HasSubstr("Warning DEPENDENCE_DIFFERS"));
  EXPECT_EQ(
      Localmass({"audit", correlated, "normal()", "--gate", "--joint"}).code,
      3);
}

TEST(CompareCommand, ClosesWithTheRatioBeforeTheIndex) {
  EXPECT_THAT(Localmass({"compare", "normal(0, 1)", "normal(0, 140)"}).out,
              testing::EndsWith("times the target's mass, a 140-fold loss. The "
                                "Mass Indices are the same.\n"));
}

TEST_F(FilesTest, TheServerLearnsHowStanMadeItsRows) {
  // Sorted, these would pass for a chain that never mixes.
  std::string rows = "lp__,x\n";
  for (int i = 0; i < 1000; ++i)
    absl::StrAppend(&rows, "0,", 1000 + i / 700.0, "\n");
  const auto mass = [&](const std::string& method, const std::string& radius) {
    return Json<v1::ComputeBallMassResponse>(
        {"mass", Write("run.csv", "# method = " + method + "\n" + rows),
         "--at=1000", "--radii", radius});
  };
  EXPECT_LT(mass("sample", "0.7").masses(0).effective_draws(), 20);
  EXPECT_EQ(mass("laplace", "0.7").masses(0).effective_draws(), 1000);
  EXPECT_EQ(mass("laplace", "0.001").warnings(0).code(), "BELOW_RESOLUTION");
}

TEST_F(FilesTest, SelectsPoolsAndDropsMissingRows) {
  const std::string path =
      Write("a.csv", "a,b,c\n0.1,5,0.3\n0.2,6,7\n0.3,,8\n4,0.5,9\n");
  const Arguments mass = {"mass", path, "--radii", "1"};
  const auto with = [&mass](Arguments flags) {
    flags.insert(flags.begin(), mass.begin(), mass.end());
    return flags;
  };
  EXPECT_EQ(Localmass(mass).code, 1);
  EXPECT_THAT(Localmass(with({"--drop-missing"})).err, StartsWith("Note: "));
  EXPECT_DOUBLE_EQ(Mass(with({"--select", "a"})), 0.75);
  EXPECT_DOUBLE_EQ(Mass(with({"--select", "a", "--select", "c"})), 0.25);
  EXPECT_DOUBLE_EQ(Mass(with({"--select", "a,c", "--pooled"})), 0.5);
}

TEST_F(FilesTest, ReweightingShowsWhatTheApproximationMissed) {
  // normal(0, 2) as the approximation of normal(0, 0.5), as ADVI writes it.
  // NOLINTNEXTLINE(bugprone-random-generator-seed): tests must repeat.
  std::mt19937 random(3);
  std::normal_distribution<double> normal(0, 2);
  std::string text =
      "# method = variational\nlp__,log_p__,log_g__,x\n0,0,0,0\n";
  for (int i = 0; i < 4000; ++i) {
    const double x = normal(random);
    absl::StrAppend(&text, "0,", -2 * x * x, ",", -x * x / 8, ",", x, "\n");
  }
  const auto audit = Json<v1::AuditCoordinatesResponse>(
      {"audit", Write("advi.csv", text), "--reweight", "--radius", "0.25"});
  EXPECT_EQ(audit.verdict(), v1::VERDICT_LOST);
  EXPECT_TRUE(audit.has_pareto_k());
}

TEST_F(FilesTest, EachCommandWritesItsReport) {
  const std::string page = folder / "page.html";
  for (Arguments arguments : std::vector<Arguments>{
           {"mass", "laplace(0, 1)"},
           {"index", "laplace(0, 1)"},
           {"compare", "normal()", "laplace(0, 1)"},
           {"audit", "normal()", "laplace(0, 1)", "--radius", "1"}}) {
    std::remove(page.c_str());
    arguments.insert(arguments.end(), {"--at", "0.25", "--report", page});
    EXPECT_EQ(Localmass(arguments).code, 0);
    EXPECT_THAT(server::ReadFile(page),
                testing::AllOf(HasSubstr("laplace(0, 1)"),
                               HasSubstr("--at 0.25"), HasSubstr("<svg")));
  }
  const Outcome outcome =
      Localmass({"mass", "atom()", "--report", folder / "absent/page.html"});
  EXPECT_EQ(outcome.code, 1);
  EXPECT_THAT(outcome.out, HasSubstr("probability 1"));
  EXPECT_THAT(outcome.err, HasSubstr("page.html: No such file"));
}

TEST(CallCommand, GivesEachBatchItemItsOwnStatus) {
  const auto response =
      Json<v1::RunBatchResponse>({"call", "RunBatch"}, R"({"calls": [
    {"estimate_mass_index": {"measure": {"atom": {}}}}, {"compute_ball_mass": {}}]})");
  ASSERT_EQ(response.results_size(), 2);
  EXPECT_EQ(response.results(0).estimate_mass_index().atom_mass().value(), 1);
  EXPECT_EQ(response.results(1).code(),
            static_cast<int>(absl::StatusCode::kInvalidArgument));
}

TEST(Failures, BadInputExitsWithOne) {
  for (const auto& [arguments, words] :
       std::vector<std::pair<Arguments, std::string>>{
           {{"mass", "normal(0, -1)"}, "measure.normal.scale[0] is -1"},
           {{"mass", "normal()", "--tolerance", "-1"}, "relative_tolerance"},
           {{"mass", "normal {} dimension: 2", "--dimension", "3"},
            "the input gives 2"},
           {{"compare", "normal()", "absent.json"}, "absent.json"},
           {{"mass", "normal()", "--select", "a"}, "names its variables"},
           {{"audit", "normal()", "--reweight"}, "ADVI"},
           {{"fit", "a.csv", "--formula=y", "--prior=b.nc"}, "holds draws"},
           {{"call", "RunBatch"}, "standard input"},
       }) {
    const Outcome outcome = Localmass(arguments);
    EXPECT_EQ(outcome.code, 1);
    EXPECT_EQ(outcome.out, "");
    EXPECT_THAT(outcome.err, StartsWith("INVALID_ARGUMENT: "));
    EXPECT_THAT(outcome.err, HasSubstr(words));
  }
}

TEST(Failures, BadUsageExitsWithTwo) {
  for (const Arguments& arguments : std::vector<Arguments>{
           {},
           {"weigh"},
           {"mass"},
           {"index"},
           {"call", "Nothing"},
           {"call", "RunBatch", "--format", "csv"},
           {"index", "atom()", "--curve", "a.csv"},
           {"mass", "atom()", "--radii", "1:2"},
           {"mass", "atom()", "--radii", "1", "--radii", "2"},
           {"mass", "atom()", "--at", "1", "2"},
           {"mass", "atom()", "--at", ""},
           {"mass", "atom()", "--report", "draws.csv"},
           {"mass", "atom()", "--select", ""},
           {"audit", "atom()"},
           {"audit", "a.csv", "b.csv", "--reweight"},
           {"audit", "atom()", "atom()", "--at", "1"},
           {"fit", "a.csv"},
           {"fit", "a.csv", "--family=logistic"},
           {"fit", "a.csv", "--response=y", "--family=probit"},
           {"fit", "a.csv", "--response=y", "--family=poisson", "--formula=y"},
           {"fit", "a.csv", "--formula=y", "--noise-scale=1"},
           {"fit", "a.csv", "--formula=y", "--select=x"},
           {"fit", "a.csv", "--formula=y", "--save-laplace=a.csv"},
           {"fit", "a.csv", "--formula=y", "--save-laplace=a.json",
            "--save-posterior=./a.json"},
           {"health", "--select", "a"},
           {"health", "--report", "a.html"},
           {"health", "--format", "xml"},
           {"health", "--timeout", "30"},
           {"health", "--seed", "-1"},
           {"health", "--server", ""},
           {"health", "--tls"},
       }) {
    const Outcome outcome = Localmass(arguments);
    EXPECT_EQ(outcome.code, 2) << testing::PrintToString(arguments);
    EXPECT_THAT(outcome.err, HasSubstr("--help"));
  }
  EXPECT_EQ(Localmass({"mass", "--help"}).code, 0);
}

TEST(Failures, AStrayArgumentIsExplained) {
  EXPECT_THAT(Localmass({"weigh"}).err, HasSubstr("not one of mass, index"));
  EXPECT_THAT(Localmass({"mass", "atom()", "--radius", "1"}).err,
              HasSubstr("no option \"--radius\"; it takes --radii"));
  EXPECT_THAT(Localmass({"mass", "a.csv", "b.csv"}).err,
              HasSubstr("\"b.csv\" is one argument too many"));
}

TEST(Failures, AnAnswerThatCannotBeWrittenExitsWithOne) {
  std::istringstream in;
  std::ofstream full("/dev/full");
  std::ostringstream err;
  EXPECT_EQ(cli::Run({"health"}, {in, full, err}), 1);
}

TEST(WithAServer, AnswersAsInProcess) {
  const server::ServerProcess server;
  const Outcome remote =
      Localmass({"--server", server.address(), "mass", "laplace(0, 1)"});
  EXPECT_EQ(remote.code, 0) << remote.err;
  EXPECT_EQ(remote.out, Localmass({"mass", "laplace(0, 1)"}).out);
}

TEST(WithAServer, ShowsProgressOnATerminalUntilTheTimeout) {
  server::ServerProcess server;
  server.Signal(SIGSTOP);
  const Outcome outcome =
      Localmass({"health", "--server", server.address(), "--timeout", "2s"}, "",
                /*terminal=*/true);
  EXPECT_EQ(outcome.code, 1);
  EXPECT_THAT(outcome.err, ContainsRegex("Working for.*DEADLINE_EXCEEDED: "));
}

}  // namespace
}  // namespace localmass::cli
