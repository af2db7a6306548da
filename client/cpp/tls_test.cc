// The client's TLS against the real server.

#include <gtest/gtest.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>

#include "absl/time/clock.h"
#include "client/testing/matchers.h"
#include "localmass/client.h"
#include "server/testing/server_process.h"

namespace localmass {
namespace {

using ::localmass::client_testing::FailsWith;
using ::localmass::server::ServerProcess;

class TlsTest : public testing::Test {
 protected:
  void SetUp() override {
    const std::string command = "server/testing/make-certificates " + File("");
    // NOLINTNEXTLINE(bugprone-command-processor): the test's own script.
    ASSERT_EQ(std::system(command.c_str()), 0);
  }

  std::string File(const std::string& name) const { return folder_ / name; }

  server::Launch WithTls(bool mutual) const {
    std::vector<std::string> flags = {"--tls-cert", File("server.pem"),
                                      "--tls-key", File("server.key")};
    if (mutual) flags.insert(flags.end(), {"--tls-client-ca", File("ca.pem")});
    return {.flags = flags};
  }

  TlsOptions Tls(const std::string& authority,
                 const std::string& identity = "") const {
    TlsOptions tls = {.ca_file = File(authority + ".pem")};
    if (!identity.empty()) {
      tls.certificate_file = File(identity + ".pem");
      tls.key_file = File(identity + ".key");
    }
    return tls;
  }

  static absl::Status Call(const Client& client) {
    return client
        .EstimateMassIndex(Normal(0, 1), 0, {.timeout = absl::Seconds(30)})
        .status();
  }
  static absl::Status Call(const ServerProcess& server,
                           const std::optional<TlsOptions>& tls) {
    const auto client = Client::Connect(server.address(), {.tls = tls});
    return client.ok() ? Call(*client) : client.status();
  }
  static auto IsTurnedAway(const std::string& cause = "") {
    return FailsWith(absl::StatusCode::kUnavailable, cause);
  }

 private:
  server::TemporaryFolder folder_;
};

TEST_F(TlsTest, TrustsOnlyTheRightAuthorityAndName) {
  const ServerProcess server(WithTls(/*mutual=*/false));
  EXPECT_EQ(Call(server, Tls("ca")), absl::OkStatus());
  EXPECT_THAT(
      Call(server, Tls("other-ca")),
      IsTurnedAway("not signed by an authority in " + File("other-ca.pem")));
  EXPECT_THAT(Call(server, TlsOptions()),
              IsTurnedAway("the system's authorities"));
  EXPECT_THAT(Call(server, TlsOptions{.ca_file = File("ca.pem"),
                                      .server_name = "other.test"}),
              IsTurnedAway("is for another name"));
  EXPECT_EQ(Call(server, TlsOptions{.ca_file = File("ca.pem"),
                                    .server_name = "localhost"}),
            absl::OkStatus());
  EXPECT_THAT(Call(server, std::nullopt), IsTurnedAway("it may require TLS"));
}

TEST_F(TlsTest, SaysThatAServerServesPlainTextButNotOfOneThatIsGone) {
  ServerProcess server;
  EXPECT_THAT(Call(server, Tls("ca")),
              IsTurnedAway("probably serves plain text"));
  server.Signal(SIGKILL);
  server.Wait();
  const absl::Status gone = Call(server, Tls("ca", "expired-client"));
  EXPECT_THAT(gone, IsTurnedAway("refused"));
  EXPECT_THAT(gone.ToString(), testing::Not(testing::HasSubstr("certificate")));
}

TEST_F(TlsTest, MutualTlsNeedsAValidCertificate) {
  const ServerProcess server(WithTls(/*mutual=*/true));
  EXPECT_EQ(Call(server, Tls("ca", "client")), absl::OkStatus());
  EXPECT_THAT(Call(server, Tls("ca")),
              IsTurnedAway("a client certificate, and none was given"));
  EXPECT_THAT(Call(server, Tls("ca", "other-client")),
              IsTurnedAway("not signed by an authority that it trusts"));
  EXPECT_THAT(
      Client::Connect(server.address(), {.tls = Tls("ca", "expired-client")})
          ->CheckHealth(),
      IsTurnedAway("expired-client.pem expired on 2020-01-02 00:00:00 UTC"));
}

TEST_F(TlsTest, ARunningClientPicksUpNewFiles) {
  const ServerProcess server(WithTls(/*mutual=*/true));
  const Client client = *Client::Connect(
      server.address(), {.tls = Tls("other-ca", "expired-client")});
  ASSERT_THAT(Call(client), IsTurnedAway());

  std::filesystem::copy_file(File("ca.pem"), File("other-ca.pem"),
                             std::filesystem::copy_options::overwrite_existing);
  std::filesystem::rename(File("client.key"), File("expired-client.key"));
  std::filesystem::rename(File("client.pem"), File("expired-client.pem"));
  const absl::Time deadline = absl::Now() + absl::Minutes(1);
  while (!Call(client).ok() && absl::Now() < deadline)
    absl::SleepFor(absl::Milliseconds(50));
  EXPECT_EQ(Call(client), absl::OkStatus());
}

}  // namespace
}  // namespace localmass
