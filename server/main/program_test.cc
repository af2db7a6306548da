// The real localmass-server, as an operator meets it.
#include <csignal>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "nlohmann/json.hpp"
#include "server/testing/calls.h"
#include "server/testing/matchers.h"
#include "server/testing/requests.h"
#include "server/testing/server_process.h"

namespace localmass::server {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

TEST(Program, LogsOneJsonLineForEachCallAndNothingFromTheRequest) {
  ServerProcess server;
  const Channel channel = Connect(server.address());
  EXPECT_THAT(AskSmallQuestion(channel), IsOk());
  const auto request = FromText<v1::ComputeBallMassRequest>(
      "measure {normal {} variables {name: 'secret'} variables {name: "
      "'secret'}}");
  EXPECT_THAT(Send(channel, kBallMass, request.SerializeAsString()),
              IsRefused("secret"));
  // Protobuf has a complaint of its own about this one.
  EXPECT_THAT(Send(channel, kBallMass,
                   WireField(1, WireField(41, WireField(1, "secret\xff")))),
              IsRefused("UTF-8"));
  server.Signal(SIGTERM);
  ASSERT_EQ(server.Wait(), 0);

  const std::string log = server.log();
  EXPECT_THAT(log, Not(HasSubstr("secret")));
  std::vector<std::string> codes;
  for (const absl::string_view line :
       absl::StrSplit(log, '\n', absl::SkipEmpty())) {
    const auto entry = nlohmann::json::parse(line.begin(), line.end());
    EXPECT_TRUE(entry.contains("time") && entry.contains("level")) << line;
    if (entry.at("event") == "call") codes.push_back(entry.at("code"));
  }
  EXPECT_THAT(codes, testing::UnorderedElementsAre("OK", "INVALID_ARGUMENT",
                                                   "INVALID_ARGUMENT"));
}

TEST(Program, DescribesBothServicesByReflection) {
  const ServerProcess server;
  const auto describe = [&](const std::string& symbol) {
    constexpr int kFileContainingSymbol = 4;
    return Send(
               Connect(server.address()),
               "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo",
               WireField(kFileContainingSymbol, symbol))
        .value();
  };
  EXPECT_THAT(describe("localmass.v1.LocalMassService"),
              HasSubstr("ComputeReKlBounds"));
  EXPECT_THAT(describe("grpc.health.v1.Health"),
              HasSubstr("HealthCheckRequest"));
}

TEST(Program, DescribesHealthAloneOnTheHealthPort) {
  const ServerProcess server({.flags = {"--health-listen=127.0.0.1:0"}});
  const Channel channel = Connect(server.address("health"));
  constexpr int kFile = 3;
  constexpr int kSymbol = 4;
  constexpr int kList = 7;
  for (const std::string version : {"v1alpha", "v1"}) {
    const std::string method = "/grpc.reflection." + version +
                               ".ServerReflection/ServerReflectionInfo";
    const auto ask = [&](int field, const std::string& name) {
      return Send(channel, method, WireField(field, name)).value();
    };
    EXPECT_EQ(
        ask(kList, "*"),
        WireField(2, WireField(kList, "*")) +
            WireField(6, WireField(1, WireField(1, "grpc.health.v1.Health"))));
    EXPECT_THAT(ask(kSymbol, "grpc.health.v1.Health.Check"),
                HasSubstr("HealthCheckRequest"));
    EXPECT_THAT(ask(kFile, "grpc/health/v1/health.proto"),
                HasSubstr("HealthCheckRequest"));
    for (const std::string& answer :
         {ask(kSymbol, "localmass.v1.LocalMassService"),
          ask(kSymbol, "localmass.v1.Measure"),
          ask(kFile, "localmass/v1/service.proto")}) {
      EXPECT_THAT(answer, testing::EndsWith("this port serves health alone"));
    }
    EXPECT_THAT(Send(channel, method, "\xff"), IsRefused("not a reflection"));
  }
}

TEST(Program, CountsCallsForPrometheus) {
  const ServerProcess server({.flags = {"--metrics-listen=127.0.0.1:0"},
                              .environment = {"LOCALMASS_THREADS=3"}});
  const Channel channel = Connect(server.address());
  EXPECT_THAT(AskSmallQuestion(channel), IsOk());
  EXPECT_THAT(Send(channel, kBallMass, NestedRequest(30)), IsRefused("depth"));
  const PendingCall running(channel, kBallMass,
                            EndlessRequest().SerializeAsString());
  for (
      const char* line :
      {R"(localmass_calls_total{code="OK",method="ComputeBallMass"} 1)",
       R"(localmass_refusals_total{code="INVALID_ARGUMENT",reason="max-depth"} 1)",
       R"(localmass_queue_seconds_count{method="ComputeBallMass"} 2)",
       R"(localmass_compute_seconds_count{method="ComputeBallMass"} 2)",
       "localmass_calls_in_flight 1", "localmass_calls_queued 0",
       "localmass_threads 3"}) {
    ASSERT_TRUE(server.Shows(line)) << line << "\n" << server.Scrape();
  }
}

TEST(Program, HasAThreadForEachCpuThatItMayUse) {
  const ServerProcess server(
      {.flags = {"--metrics-listen=127.0.0.1:0"}, .on_one_cpu = true});
  EXPECT_TRUE(server.Shows("localmass_threads 1"));
}

TEST(Program, OnSigtermReportsNotServingYetAnswersDuringTheDelay) {
  ServerProcess server(
      {.flags = {"--drain-delay=1h", "--health-listen=127.0.0.1:0"}});
  const Channel channel = Connect(server.address());
  const Channel probe = Connect(server.address("health"));
  EXPECT_EQ(Health(probe), "SERVING");
  EXPECT_THAT(AskSmallQuestion(probe), IsUnimplemented(""));

  server.Signal(SIGTERM);
  EXPECT_TRUE(Eventually([&] { return Health(probe) == "NOT_SERVING"; }));
  EXPECT_EQ(Health(channel), "NOT_SERVING");
  EXPECT_THAT(AskSmallQuestion(channel), IsOk());
  server.Signal(SIGINT);
  EXPECT_EQ(server.Wait(), 0);
}

class StopSignal : public testing::TestWithParam<int> {};
INSTANTIATE_TEST_SUITE_P(Program, StopSignal, testing::Values(SIGTERM, SIGHUP));

TEST_P(StopSignal, FinishesTheCallsInFlight) {
  ServerProcess server({.flags = {"--threads=1", "--drain-timeout=1h",
                                  "--metrics-listen=127.0.0.1:0"}});
  const Channel channel = Connect(server.address());
  // The first call holds the second in the queue until the drain has begun.
  PendingCall first(channel, kBallMass, EndlessRequest().SerializeAsString());
  ASSERT_TRUE(server.Shows("localmass_calls_in_flight 1"));
  PendingCall second(channel, kBallMass,
                     NormalRequest(50'000, 1).SerializeAsString());
  ASSERT_TRUE(server.Shows("localmass_calls_in_flight 2"));

  server.Signal(GetParam());
  EXPECT_TRUE(Eventually(
      [&] { return absl::IsUnavailable(AskSmallQuestion(channel)); }));
  first.Cancel();
  EXPECT_THAT(second.Wait(), IsOk());
  EXPECT_EQ(server.Wait(), 0);
}

TEST(Program, UnderNohupIgnoresSighup) {
  ServerProcess server({.flags = {"--drain-delay=1h"}, .under_nohup = true});
  const Channel channel = Connect(server.address());
  server.Signal(SIGHUP);
  EXPECT_EQ(Health(channel), "SERVING");
  // Had the first signal counted, this one would end the delay.
  server.Signal(SIGTERM);
  EXPECT_TRUE(Eventually([&] { return Health(channel) == "NOT_SERVING"; }));
  EXPECT_THAT(AskSmallQuestion(channel), IsOk());
}

TEST(Program, RefusesToStartOnAPortInUse) {
  const ServerProcess first;
  for (const std::string flag :
       {"--listen", "--health-listen", "--metrics-listen"}) {
    ServerProcess second({.flags = {flag, first.address()}});
    EXPECT_EQ(second.Wait(), 1) << flag;
    EXPECT_EQ(second.address(), "");
    EXPECT_THAT(second.log(), HasSubstr("localmass-server: cannot listen on " +
                                        first.address()));
  }
}

}  // namespace
}  // namespace localmass::server
