// The real program, asked for more than it has.
#include "server/admission/limits.h"

#include <chrono>
#include <csignal>
#include <future>
#include <list>
#include <string>

#include "absl/base/config.h"
#include "server/testing/crowd.h"
#include "server/testing/excessive_requests.h"
#include "server/testing/heavy_requests.h"
#include "server/testing/matchers.h"
#include "server/testing/requests.h"
#include "server/testing/server_process.h"

namespace localmass::server {
namespace {

// AddressSanitizer reserves terabytes, and holds on to what is freed.
#ifdef ABSL_HAVE_ADDRESS_SANITIZER
constexpr bool kMemoryIsMeasurable = false;
#else
constexpr bool kMemoryIsMeasurable = true;
#endif

TEST(CappedServer, RefusesEveryExcessAndCarriesOn) {
  const ServerProcess server(
      kMemoryIsMeasurable
          ? Launch{.flags = {"--threads=2"}, .address_space_limit = 2 * kGiB}
          : Launch{.flags = {"--max-memory=1GiB"}});
  const Channel channel = Connect(server.address());
  for (const ExcessiveRequest& request : ExcessiveRequests()) {
    EXPECT_THAT(Send(channel, request.method, request.bytes()),
                IsRefused("(" + request.limit + ")"))
        << request.name;
    ASSERT_THAT(AskSmallQuestion(channel), IsOk()) << request.name;
  }
}

// The memory limit is only as good as the estimates that are charged to it.
TEST(CappedServer, NoCallTakesMoreMemoryThanWasSetAside) {
  if (!kMemoryIsMeasurable) GTEST_SKIP() << "the sanitizer keeps freed memory";
  for (const HeavyRequest& request : HeavyRequests(/*radii=*/2)) {
    ServerProcess server({.flags = {"--threads=2"}});
    const Channel channel = Connect(server.address());
    ASSERT_THAT(AskSmallQuestion(channel), IsOk());
    const int64_t before = server.MemoryBytes("VmRSS");
    ASSERT_THAT(Send(channel, request.method, request.bytes), IsOk())
        << request.name;
    const int64_t taken = server.MemoryBytes("VmHWM") - before;
    server.Signal(SIGTERM);
    ASSERT_EQ(server.Wait(), 0);

    const std::string log = server.log();
    const std::string key = R"("memory_bytes":)";
    const int64_t set_aside =
        std::stoll(log.substr(log.rfind(key) + key.size()));
    // gRPC's buffers have a bound of their own, and code is paged in as it
    // runs.
    EXPECT_LE(taken, set_aside + std::ssize(request.bytes) + 4 * kMiB)
        << request.name;
  }
}

TEST(OverloadedServer, AnswersOrRefusesEveryCallAndStaysHealthy) {
  const ServerProcess server(
      {.flags = {"--threads=1", "--max-queued-calls=4"}});
  const Crowd crowd = {.request = NormalRequest(200, 200).SerializeAsString(),
                       .calls = 5000,
                       .most_in_flight = 60};
  auto sent = std::async(std::launch::async, SendCrowd,
                         Connect(server.address()), crowd);
  const Channel probe = Connect(server.address());
  do {
    EXPECT_EQ(Health(probe), "SERVING");
  } while (sent.wait_for(std::chrono::milliseconds(20)) !=
           std::future_status::ready);
  const CrowdOutcome outcome = sent.get();
  EXPECT_GT(outcome.answered, 0);
  EXPECT_GT(outcome.unavailable, 0);
  EXPECT_EQ(outcome.other, 0);
}

constexpr char kWatch[] = "/grpc.health.v1.Health/Watch";

TEST(OverloadedServer, MakesCallsPastAConnectionsLimitWaitInTheClient) {
  const ServerProcess server(
      {.flags = {"--threads=1", "--max-queued-calls=4", "--max-streams=3"}});
  const Channel channel = Connect(server.address());
  ASSERT_THAT(AskSmallQuestion(channel), IsOk());
  // A watch stays open until it is cancelled.
  std::list<PendingCall> watches;
  for (int i = 0; i < 2 * 4 + 3 + 1 + 512; ++i) {
    watches.emplace_back(channel, kWatch, "");
  }
  const std::string request = SmallRequest().SerializeAsString();
  PendingCall excess(channel, kBallMass, request, absl::Milliseconds(500));
  EXPECT_EQ(excess.Wait().status().code(), absl::StatusCode::kDeadlineExceeded);
  EXPECT_THAT(AskSmallQuestion(Connect(server.address())), IsOk());

  PendingCall waiting(channel, kBallMass, request);
  watches.pop_back();
  EXPECT_THAT(waiting.Wait(), IsOk());
}

// gRPC closes a connection that it finds past the limit. Calls that expire on
// one side before the other must not bring that about.
TEST(OverloadedServer, KeepsAConnectionWhoseCallsExpireAtItsLimit) {
  const ServerProcess server(
      {.flags = {"--threads=1", "--max-queued-calls=4", "--max-streams=3"}});
  const Channel channel = Connect(server.address());
  PendingCall watch(channel, kWatch, "");
  const CrowdOutcome outcome = SendCrowd(
      channel, {.request = NormalRequest(200, 200).SerializeAsString(),
                .calls = 5000,
                .most_in_flight = 2000,
                .timeout = absl::Milliseconds(100)});
  EXPECT_LT(outcome.answered, 5000);
  EXPECT_EQ(Health(channel), "SERVING");
  watch.Cancel();
  EXPECT_EQ(watch.Wait().status().code(), absl::StatusCode::kCancelled);
}

}  // namespace
}  // namespace localmass::server
