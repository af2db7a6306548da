#include "client/cli/run.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <csignal>
#include <fstream>
#include <numbers>
#include <sstream>

#include "client/io/json.h"
#include "localmass/v1/batch.pb.h"
#include "server/testing/server_process.h"

namespace localmass::cli {
namespace {

using ::testing::ContainsRegex;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::StartsWith;
using Arguments = std::vector<std::string>;

struct Outcome {
  int code = 0;
  std::string out;
  std::string err;
};

Outcome Localmass(const Arguments& arguments, const std::string& input = "",
                  bool terminal = false) {
  std::istringstream in(input);
  std::ostringstream out;
  std::ostringstream err;
  const int code = Run(arguments, {in, out, err, terminal});
  return {code, out.str(), err.str()};
}

template <typename Response>
Response Json(Arguments arguments, const std::string& input = "") {
  arguments.insert(arguments.end(), {"--format", "json"});
  const Outcome outcome = Localmass(arguments, input);
  EXPECT_EQ(outcome.code, 0) << outcome.err;
  Response response;
  EXPECT_EQ(io::ParseJson(outcome.out, response), absl::OkStatus());
  return response;
}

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
