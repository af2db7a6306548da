// The real localmass-server among connections that are idle, slow or too many.
#include <sys/resource.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "server/runtime/host.h"
#include "server/testing/calls.h"
#include "server/testing/matchers.h"
#include "server/testing/raw_connection.h"
#include "server/testing/requests.h"
#include "server/testing/server_process.h"

namespace localmass::server {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

constexpr int kTooMany = 1100;
constexpr rlimit kFewFiles = {1024, 1024};

Launch WithEveryPort(std::vector<std::string> flags = {},
                     std::optional<rlimit> open_files = std::nullopt) {
  flags.insert(flags.end(),
               {"--health-listen=127.0.0.1:0", "--metrics-listen=127.0.0.1:0"});
  return {.flags = flags, .open_files = open_files};
}

std::vector<RawConnection> OpenMany(int count, const std::string& address,
                                    absl::string_view greeting = "") {
  RaiseDescriptorLimit();
  std::vector<RawConnection> connections;
  connections.reserve(count);
  for (int i = 0; i < count; ++i) connections.emplace_back(address, greeting);
  EXPECT_TRUE(
      absl::c_all_of(connections, std::mem_fn(&RawConnection::is_connected)));
  return connections;
}

// Each time on a new connection, as a probe asks.
bool ComesToReport(const ServerProcess& server, const std::string& health) {
  return Eventually(
      [&] { return Health(Connect(server.address("health"))) == health; });
}

bool ComesToLog(const ServerProcess& server, const std::string& words) {
  return Eventually([&] { return absl::StrContains(server.log(), words); });
}

TEST(Connections, SilentOnesPastTheLimitOnFilesKeepNobodyOut) {
  const ServerProcess server(
      WithEveryPort({"--max-handshake-time=1h"}, kFewFiles));
  const auto silent = OpenMany(kTooMany, server.address());
  EXPECT_THAT(AskSmallQuestion(Connect(server.address())), IsOk());
  EXPECT_EQ(Health(Connect(server.address("health"))), "SERVING");
  EXPECT_TRUE(silent.front().WasClosed());
  EXPECT_FALSE(silent.back().WasClosed());
  EXPECT_THAT(server.Scrape(),
              HasSubstr("\nlocalmass_connections_limit 856\n"));
  // 1,101 came.
  EXPECT_THAT(server.Scrape(), HasSubstr("{reason=\"displaced\"} 245\n"));
}

TEST(Connections, AFullServerSaysSoServesItsClientsAndRecovers) {
  const ServerProcess server(
      WithEveryPort({"--max-connection-idle=1h"}, kFewFiles));
  const Channel earlier = Connect(server.address());
  ASSERT_THAT(AskSmallQuestion(earlier), IsOk());

  auto idle = OpenMany(kTooMany, server.address(), kHttp2Greeting);
  ASSERT_TRUE(ComesToReport(server, "NOT_SERVING"));
  EXPECT_EQ(Health(Connect(server.address("health")), "liveness"), "SERVING");
  EXPECT_THAT(AskSmallQuestion(Connect(server.address())), IsUnavailable(""));
  EXPECT_TRUE(server.Shows("localmass_connections 856"));
  EXPECT_TRUE(server.Shows("localmass_accepting_connections 0"));
  EXPECT_TRUE(ComesToLog(server, "all 856 connections are in use"));
  EXPECT_EQ(Health(earlier), "SERVING");
  EXPECT_THAT(AskSmallQuestion(earlier), IsOk());

  idle.clear();
  ASSERT_TRUE(ComesToReport(server, "SERVING"));
  EXPECT_THAT(AskSmallQuestion(Connect(server.address())), IsOk());
  EXPECT_TRUE(server.Shows("localmass_connections 1"));
  EXPECT_TRUE(ComesToLog(server, R"("event":"accepting")"));
}

TEST(Connections, AreAcceptedAgainAfterFilesRanOut) {
  const ServerProcess server(WithEveryPort({}, kFewFiles));
  const Channel probe = Connect(server.address("health"));
  ASSERT_EQ(Health(probe), "SERVING");

  const rlimit none = {3, kFewFiles.rlim_max};
  ASSERT_EQ(prlimit(server.pid(), RLIMIT_NOFILE, &none, nullptr), 0);
  PendingCall waiting(Connect(server.address()), kBallMass,
                      SmallRequest().SerializeAsString());
  const RawConnection scrape(server.address("metrics"),
                             "GET /metrics HTTP/1.0\r\n\r\n");
  ASSERT_TRUE(Eventually([&] { return Health(probe) == "NOT_SERVING"; }));
  EXPECT_TRUE(ComesToLog(server, "Too many open files"));

  ASSERT_EQ(prlimit(server.pid(), RLIMIT_NOFILE, &kFewFiles, nullptr), 0);
  EXPECT_THAT(waiting.Wait(), IsOk());
  EXPECT_THAT(scrape.ReadAll(), HasSubstr("localmass_threads"));
  EXPECT_TRUE(ComesToReport(server, "SERVING"));
}

TEST(Connections, MayUseTheHardLimitOnFiles) {
  const ServerProcess server({.open_files = rlimit{256, 2048}});
  rlimit limit = {};
  ASSERT_EQ(prlimit(server.pid(), RLIMIT_NOFILE, nullptr, &limit), 0);
  EXPECT_EQ(limit.rlim_cur, 2048);
}

TEST(Connections, WithoutACallTimeOutButOneWithACallStays) {
  const ServerProcess server(WithEveryPort(
      {"--max-handshake-time=500ms", "--max-connection-idle=500ms"}));
  const PendingCall running(Connect(server.address()), kBallMass,
                            EndlessRequest().SerializeAsString());
  ASSERT_TRUE(server.Shows("localmass_calls_in_flight 1"));

  std::vector<RawConnection> idle;
  for (const char* port : {"listening", "health", "metrics"}) {
    idle.emplace_back(server.address(port));
    idle.emplace_back(server.address(port), "P");
    idle.emplace_back(server.address(port), kHttp2Greeting);
  }
  EXPECT_TRUE(Eventually([&] {
    return absl::c_all_of(idle, std::mem_fn(&RawConnection::WasClosed));
  }));
  EXPECT_TRUE(server.Shows(
      R"(localmass_connections_dropped_total{reason="silent"} 1)"));
  EXPECT_TRUE(server.Shows("localmass_connections 1"));
  EXPECT_THAT(server.Scrape(), HasSubstr("\nlocalmass_calls_in_flight 1\n"));
}

TEST(Connections, IdleOrSlowOnesBlockNeitherHealthNorMetrics) {
  const ServerProcess server(
      WithEveryPort({"--max-handshake-time=1h", "--max-connection-idle=1h"},
                    rlimit{128, 128}));
  for (const bool speaks : {false, true}) {
    const auto on_health =
        OpenMany(200, server.address("health"), speaks ? kHttp2Greeting : "");
    const auto on_metrics =
        OpenMany(200, server.address("metrics"), speaks ? "GET /met" : "");
    EXPECT_EQ(Health(Connect(server.address("health"))), "SERVING");
    EXPECT_THAT(server.Scrape(), HasSubstr("localmass_threads"));
    EXPECT_THAT(AskSmallQuestion(Connect(server.address())), IsOk());
  }
}

TEST(Connections, MetricsAnswerARequestInPiecesAndNoOtherPage) {
  const ServerProcess server(WithEveryPort());
  const std::string address = server.address("metrics");
  const RawConnection slow(address, "GET /metrics?a=b HT");
  EXPECT_THAT(RawConnection(address, "GET / HTTP/1.1\r\n\r\n").ReadAll(),
              StartsWith("HTTP/1.1 404"));
  EXPECT_THAT(RawConnection(address, "PUT /metrics HTTP/1.1\r\n\r\n").ReadAll(),
              StartsWith("HTTP/1.1 405"));
  EXPECT_EQ(RawConnection(address, "\x16\x03\x01 not HTTP\r\n\r\n").ReadAll(),
            "");
  slow.Send("TP/1.1\r\n\r\n");
  EXPECT_THAT(slow.ReadAll(), testing::AllOf(StartsWith("HTTP/1.1 200"),
                                             HasSubstr("localmass_threads")));
}

TEST(Connections, EveryPortListensOnIpv6) {
  if (!absl::StrContains(ReadFile("/proc/net/if_inet6"), " lo\n")) {
    GTEST_SKIP() << "this machine has no IPv6 loopback";
  }
  const ServerProcess server(
      {.flags = {"--listen=[::1]:0", "--health-listen=[::1]:0",
                 "--metrics-listen=[::1]:0"}});
  ASSERT_THAT(server.address("metrics"), StartsWith("[::1]:"));
  EXPECT_THAT(server.Scrape(), HasSubstr("localmass_threads"));
  EXPECT_EQ(Health(Connect(server.address("health"))), "SERVING");
  EXPECT_THAT(AskSmallQuestion(Connect(server.address())), IsOk());
}

}  // namespace
}  // namespace localmass::server
