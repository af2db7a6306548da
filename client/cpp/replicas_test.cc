// Real servers that fail under steady load, on loopback.

#include <arpa/inet.h>
#include <gmock/gmock.h>
#include <grpcpp/create_channel.h>
#include <gtest/gtest.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cmath>
#include <csignal>
#include <fstream>
#include <functional>
#include <numbers>
#include <thread>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "localmass/client.h"
#include "server/testing/calls.h"
#include "server/testing/models.h"
#include "server/testing/server_process.h"

namespace localmass {
namespace {

using ::localmass::server::ServerProcess;

// Threads that call without a pause. A call that fails, or is answered wrongly,
// fails the test and ends the load.
class Load {
 public:
  explicit Load(const std::string& target)
      : Load(*Client::Connect(target, {.keepalive = absl::Seconds(2)})) {}

  explicit Load(Client client) : client_(std::move(client)) {
    for (int thread = 0; thread < kThreads; ++thread) {
      threads_[thread] =
          std::jthread([this, thread](const std::stop_token& stop) {
            while (!stop.stop_requested() && !failed_) CallOnce(thread);
          });
    }
  }

  ~Load() {
    int calls = 0;
    for (const auto& count : calls_) calls += count;
    std::cout << calls << " calls answered\n";
  }

  // Returns once every thread has had 200 more answers.
  void Advance() {
    std::array<int, kThreads> goals;
    for (int i = 0; i < kThreads; ++i) goals[i] = calls_[i] + 200;
    for (int i = 0; i < kThreads; ++i) {
      while (calls_[i] < goals[i] && !failed_)
        absl::SleepFor(absl::Milliseconds(5));
    }
  }

 private:
  static constexpr int kThreads = 6;

  void CallOnce(int thread) {
    // Every call asks something else, so that a swapped answer would show.
    const double radius = 1 + thread * 0.1 + calls_[thread] * 1e-6;
    const auto answer = client_.ComputeBallMass(
        Normal(0, 1), BallsAt(0, radius), {.timeout = absl::Seconds(30)});
    const double expected = std::erf(radius / std::numbers::sqrt2);
    if (answer.ok() && std::abs(answer->masses(0).mass() - expected) < 1e-12) {
      ++calls_[thread];
      return;
    }
    failed_ = true;
    ADD_FAILURE() << (answer.ok() ? answer->DebugString()
                                  : answer.status().ToString());
  }

  Client client_;
  std::array<std::atomic<int>, kThreads> calls_ = {};
  std::atomic<bool> failed_ = false;
  std::array<std::jthread, kThreads> threads_;
};

// Asks about a model, which calls `halfway` once, in the middle of a stream.
// Returns the response's bytes, or the error.
std::string AskAboutModel(
    const Client& client, const std::function<void()>& halfway = [] {}) {
  int blocks = 0;
  const ModelFunctions model = {
      .evaluate = [&](auto points, auto log_densities, auto gradients) {
        if (++blocks == 20) halfway();
        return server::EvaluateNormal(points, log_densities, gradients);
      }};
  const auto answer =
      client.ComputeBallMass(server::SmallModelRequest(),
                             {.timeout = server::kPatience, .models = {model}});
  EXPECT_GE(blocks, 20) << answer.status();
  return answer.ok() ? answer->SerializeAsString() : answer.status().ToString();
}

// The replica that is serving the only call in flight.
template <typename Replicas>
ServerProcess& HolderOfStream(Replicas& replicas) {
  const auto holds = [](const ServerProcess& replica) {
    return absl::StrContains(replica.Scrape(), "\nlocalmass_calls_in_flight 1");
  };
  // A replica may still count the call before.
  EXPECT_TRUE(server::Eventually(
      [&] { return absl::c_count_if(replicas, holds) == 1; }));
  const auto holder = absl::c_find_if(replicas, holds);
  return holder == replicas.end() ? replicas.front() : *holder;
}

// Whether it has logged a stream that ended with this code.
bool EndedStream(const ServerProcess& server, const std::string& code) {
  return absl::StrContains(server.log(),
                           R"("method":"RunWithModel","code":")" + code);
}

class ReplicasTest : public testing::Test {
 protected:
  struct Replica : ServerProcess {
    // With the image's drain delay.
    Replica()
        : ServerProcess({.flags = {"--threads=1", "--drain-delay=5s",
                                   "--metrics-listen=127.0.0.1:0"}}) {}

    // Whether new calls reach it, by its log's line for each.
    bool TakesCalls() const {
      const auto lines = [this] { return absl::c_count(log(), '\n'); };
      const auto goal = lines() + 50;
      return server::Eventually([&] { return lines() >= goal; });
    }

    // Frozen first, so that it is sure to die with calls in flight.
    void Kill() {
      Signal(SIGSTOP);
      absl::SleepFor(absl::Milliseconds(200));
      Signal(SIGKILL);
    }
  };

  // Runs deploy/haproxy.cfg with these replicas in place of Docker's.
  std::string StartProxy() {
    EXPECT_EQ(access(HAPROXY_PROGRAM, X_OK), 0) << "install HAProxy";
    const int listener = socket(AF_INET, SOCK_STREAM, 0);
    sockaddr_in address = {.sin_family = AF_INET,
                           .sin_addr = {htonl(INADDR_LOOPBACK)}};
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    socklen_t size = sizeof(address);
    EXPECT_EQ(bind(listener, generic, size), 0);
    EXPECT_EQ(listen(listener, 16), 0);
    EXPECT_EQ(getsockname(listener, generic, &size), 0);

    const std::string path = folder_ / "haproxy.cfg";
    std::ifstream shipped("deploy/haproxy.cfg");
    std::ofstream config(path);
    for (std::string line; std::getline(shipped, line);) {
      if (absl::StartsWith(line, "  bind ")) {
        config << "  bind fd@" << listener << " proto h2\n";
      } else if (!absl::StrContains(line, "docker") &&
                 !absl::StrContains(line, "nameserver")) {
        config << line << "\n";
      }
    }
    for (size_t i = 0; i < replicas.size(); ++i) {
      config << "  server replica" << i << " " << replicas[i].address() << "\n";
    }
    config.close();
    proxy_ = fork();
    if (proxy_ == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      execl(HAPROXY_PROGRAM, "haproxy", "-q", "-f", path.c_str(), nullptr);
      _exit(127);
    }
    close(listener);
    return absl::StrCat("127.0.0.1:", ntohs(address.sin_port));
  }

  void KillProxy() {
    if (proxy_ <= 0) return;
    kill(proxy_, SIGKILL);
    waitpid(std::exchange(proxy_, 0), nullptr, 0);
  }

  void TearDown() override { KillProxy(); }

  std::array<Replica, 3> replicas;

 private:
  server::TemporaryFolder folder_;
  pid_t proxy_ = 0;
};

TEST_F(ReplicasTest, NoCallFailsWhenOneFreezesOneIsKilledAndOneDrains) {
  Load load(absl::StrCat("ipv4:", replicas[0].address(), ",",
                         replicas[1].address(), ",", replicas[2].address()));
  for (const Replica& replica : replicas) ASSERT_TRUE(replica.TakesCalls());
  replicas[0].Signal(SIGSTOP);
  load.Advance();
  replicas[1].Kill();
  load.Advance();
  // The first one must come back, as it will be the only one left.
  replicas[0].Signal(SIGCONT);
  ASSERT_TRUE(replicas[0].TakesCalls());
  replicas[2].Signal(SIGTERM);
  EXPECT_EQ(replicas[2].Wait(), 0);
  load.Advance();
}

// As three clients do that send parts, but with gRPC's retries alone.
TEST_F(ReplicasTest, LargeCallsInFlightOutliveTheirReplica) {
  const Client client =
      Client::Connect(absl::StrCat("ipv4:", replicas[0].address(), ",",
                                   replicas[1].address()))
          .value();
  ASSERT_TRUE(server::Eventually([&] {
    return client.ComputeBallMass(Normal(0, 1), BallsAt(0, 1)).ok() &&
           absl::StrContains(replicas[0].log(), "ComputeBallMass") &&
           absl::StrContains(replicas[1].log(), "ComputeBallMass");
  }));
  constexpr int kCoordinates = 300'000;
  v1::ComputeCoordinateMassesRequest request;
  *request.mutable_measure() = Normal(0, std::vector(kCoordinates, 1.0));
  request.add_radii(1);

  replicas[0].Signal(SIGSTOP);
  std::array<std::jthread, 18> callers;
  for (std::jthread& caller : callers) {
    caller = std::jthread([&] {
      const auto answer = client.ComputeCoordinateMasses(
          request, {.timeout = server::kPatience});
      ASSERT_EQ(answer.status(), absl::OkStatus());
      ASSERT_EQ(answer->log_masses_size(), kCoordinates);
      EXPECT_NEAR(answer->log_masses(kCoordinates - 1),
                  std::log(std::erf(1 / std::numbers::sqrt2)), 1e-12);
    });
  }
  // The other replica's half has been answered, and this one's is waiting.
  EXPECT_TRUE(replicas[1].Shows(
      R"(localmass_calls_total{code="OK",method="ComputeCoordinateMasses"} 9)"));
  replicas[0].Signal(SIGKILL);
}

TEST_F(ReplicasTest, NoCallFailsBehindHaproxyWhenTwoAreKilled) {
  Load load(StartProxy());
  for (const int i : {0, 1}) {
    ASSERT_TRUE(replicas[i].TakesCalls());
    replicas[i].Kill();
    load.Advance();
  }
}

TEST_F(ReplicasTest, HaproxyHidesDrainingFromAClientThatNeverRetries) {
  Load load{Client(server::Connect(StartProxy()))};
  for (const Replica& replica : replicas) ASSERT_TRUE(replica.TakesCalls());
  for (const int i : {0, 1}) replicas[i].Signal(SIGTERM);
  for (const int i : {0, 1}) EXPECT_EQ(replicas[i].Wait(), 0);
  load.Advance();
}

TEST_F(ReplicasTest, AModelStartsAgainWhenItsReplicaIsKilledBehindHaproxy) {
  const Client client = Client::Connect(StartProxy()).value();
  const std::string expected = AskAboutModel(client);
  EXPECT_EQ(
      AskAboutModel(client, [&] { HolderOfStream(replicas).Signal(SIGKILL); }),
      expected);
}

TEST_F(ReplicasTest, AStreamEndsWhenItsCallersProcessDies) {
  // To a replica, the proxy is the caller.
  const Client client(server::Connect(StartProxy()));
  const ServerProcess* holder = nullptr;
  EXPECT_THAT(AskAboutModel(client,
                            [&] {
                              holder = &HolderOfStream(replicas);
                              KillProxy();
                            }),
              testing::StartsWith("UNAVAILABLE"));
  ASSERT_NE(holder, nullptr);
  EXPECT_TRUE(
      server::Eventually([&] { return EndedStream(*holder, "CANCELLED"); }));
  EXPECT_THAT(holder->Scrape(),
              testing::HasSubstr("\nlocalmass_memory_reserved_bytes 0"));
}

TEST(ModelOnReplicas, StartsAgainWhenOneIsKilledAndTheNextStops) {
  const server::Launch launch = {
      .flags = {"--drain-timeout=0s", "--metrics-listen=127.0.0.1:0"}};
  std::array replicas = {ServerProcess(launch), ServerProcess(launch),
                         ServerProcess(launch)};
  const Client client =
      Client::Connect(absl::StrCat("ipv4:", replicas[0].address(), ",",
                                   replicas[1].address(), ",",
                                   replicas[2].address()))
          .value();
  const std::string expected = AskAboutModel(client);
  for (const int signal : {SIGKILL, SIGTERM}) {
    EXPECT_EQ(AskAboutModel(client,
                            [&] {
                              ServerProcess& holder = HolderOfStream(replicas);
                              holder.Signal(signal);
                              EXPECT_EQ(holder.Wait(),
                                        signal == SIGTERM ? 0 : -1);
                            }),
              expected);
  }
}

TEST(PausingClient, ReconnectsUnnoticed) {
  const ServerProcess replica({.flags = {"--max-connection-idle=500ms",
                                         "--metrics-listen=127.0.0.1:0"}});
  // A channel with gRPC's defaults, which keeps no watch on health open.
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  const Client client(grpc::CreateCustomChannel(
      replica.address(), grpc::InsecureChannelCredentials(), arguments));
  EXPECT_EQ(client.CheckHealth(), absl::OkStatus());
  ASSERT_TRUE(replica.Shows("localmass_connections 0"));
  EXPECT_EQ(client.CheckHealth(), absl::OkStatus());
}

TEST(ModelOnReplicas, KeepsItsReplicaThroughABlockThatOutlastsAPing) {
  const ServerProcess replica({.flags = {"--max-connection-idle=500ms"}});
  const Client client =
      Client::Connect(replica.address(), {.keepalive = absl::Seconds(1)})
          .value();
  AskAboutModel(client, [] { absl::SleepFor(absl::Milliseconds(2500)); });
  EXPECT_TRUE(server::Eventually([&] { return EndedStream(replica, "OK"); }));
  EXPECT_FALSE(EndedStream(replica, "CANCELLED"));
}

}  // namespace
}  // namespace localmass
