#include "server/main/flags.h"

#include <cstdlib>
#include <string>
#include <utility>
#include <vector>

#include "gmock/gmock.h"

namespace localmass::server {
namespace {

using ::testing::HasSubstr;

std::variant<Flags, EarlyExit> Parse(std::vector<const char*> arguments) {
  arguments.insert(arguments.begin(), "localmass-server");
  return ParseFlags(static_cast<int>(arguments.size()), arguments.data());
}

TEST(Flags, DefaultToLoopbackAndNoOtherPort) {
  const Flags flags = std::get<Flags>(Parse({}));
  EXPECT_EQ(flags.server.address, "127.0.0.1:50051");
  EXPECT_EQ(flags.health_address, "");
  EXPECT_EQ(flags.metrics_address, "");
  EXPECT_EQ(flags.server.threads, UsableCpus());
  EXPECT_EQ(flags.server.limits.max_memory_bytes, UsableMemoryBytes() / 2);
}

TEST(Flags, SetEveryLimit) {
  const Flags flags = std::get<Flags>(Parse(
      {"--max-request-size=2MiB", "--max-response-size=3MB",
       "--max-memory=4GiB", "--max-coordinates=5", "--max-matrix-side=6",
       "--max-radii=7", "--max-depth=8", "--max-evaluations=9",
       "--max-call-time=1m30s", "--max-queued-calls=11", "--max-reply-time=12s",
       "--max-stream-time=13m", "--max-streams=14", "--max-connections=15",
       "--max-handshake-time=16s", "--max-connection-idle=17m"}));
  const Limits& limits = flags.server.limits;
  EXPECT_EQ(limits.max_request_bytes, 2 * kMiB);
  EXPECT_EQ(limits.max_response_bytes, 3'000'000);
  EXPECT_EQ(limits.max_memory_bytes, 4 * kGiB);
  EXPECT_EQ(limits.max_coordinates, 5);
  EXPECT_EQ(limits.max_matrix_side, 6);
  EXPECT_EQ(limits.max_radii, 7);
  EXPECT_EQ(limits.max_depth, 8);
  EXPECT_EQ(limits.max_evaluations, 9);
  EXPECT_EQ(limits.max_call_time, absl::Seconds(90));
  EXPECT_EQ(flags.server.max_queued_calls, 11);
  EXPECT_EQ(limits.max_reply_time, absl::Seconds(12));
  EXPECT_EQ(limits.max_stream_time, absl::Minutes(13));
  EXPECT_EQ(flags.server.max_streams, 14);
  EXPECT_EQ(flags.server.listener.max_connections, 15);
  EXPECT_EQ(flags.server.listener.max_handshake_time, absl::Seconds(16));
  EXPECT_EQ(flags.server.max_connection_idle, absl::Minutes(17));
}

TEST(Flags, ComeFromTheEnvironmentUnlessGiven) {
  setenv("LOCALMASS_MAX_RADII", "12", 1);
  EXPECT_EQ(std::get<Flags>(Parse({})).server.limits.max_radii, 12);
  EXPECT_EQ(std::get<Flags>(Parse({"--max-radii=3"})).server.limits.max_radii,
            3);
  setenv("LOCALMASS_MAX_RADII", "many", 1);
  EXPECT_THAT(std::get<EarlyExit>(Parse({})).text,
              HasSubstr("(LOCALMASS_MAX_RADII) is \"many\""));
  unsetenv("LOCALMASS_MAX_RADII");
}

TEST(Flags, ExplainAUsageError) {
  for (const auto& [flag, words] :
       std::vector<std::pair<const char*, std::string>>{
           {"--threads=0", "a whole number from 1 to 1024"},
           {"--threads=99999999999", "a whole number from 1 to 1024"},
           {"--listen=localhost", "HOST:PORT"},
           {"--listen=:80", "HOST:PORT"},
           {"--listen=localhost:65536", "HOST:PORT"},
           {"--max-memory=plenty", "a size such as 64MiB"},
           {"--max-memory=-1", "a size such as 64MiB"},
           {"--max-request-size=2GiB", "to 2047MiB"},
           {"--max-depth=46", "from 1 to 45"},
           {"--drain-delay=5", "a duration such as 30s"},
           {"--log-level=loud", "info, warning, error or off"},
           {"--tls-cert=a.pem", "requires --tls-key"},
           {"--tls-client-ca=a.pem", "requires --tls-cert"},
           {"--other", "--other"}}) {
    const EarlyExit exit = std::get<EarlyExit>(Parse({flag}));
    EXPECT_EQ(exit.code, 2) << flag;
    EXPECT_THAT(exit.text, HasSubstr(words));
  }
}

TEST(Flags, HelpIsNoError) {
  const EarlyExit exit = std::get<EarlyExit>(Parse({"--help"}));
  EXPECT_EQ(exit.code, 0);
  EXPECT_THAT(exit.text, HasSubstr("LOCALMASS_LISTEN"));
}

}  // namespace
}  // namespace localmass::server
