#include <cstdlib>
#include <fstream>
#include <string>
#include <vector>

#include "server/testing/calls.h"
#include "server/testing/matchers.h"
#include "server/testing/server_process.h"

namespace localmass::server {
namespace {

using ::testing::HasSubstr;

class TlsTest : public testing::Test {
 protected:
  void SetUp() override {
    const std::string command =
        "server/testing/make-certificates '" + Path("") + "'";
    // NOLINTNEXTLINE(bugprone-command-processor): the test's own script.
    ASSERT_EQ(std::system(command.c_str()), 0);
  }

  std::string Path(const std::string& name) const { return folder_ / name; }
  std::string Pem(const std::string& name) const {
    return ReadFile(Path(name));
  }
  void Write(const std::string& name, const std::string& contents) const {
    std::ofstream(Path(name)) << contents;
  }

  Launch With(const std::string& certificate, const std::string& key,
              const std::string& client_authority = "") const {
    Launch launch = {
        .flags = {"--tls-cert", Path(certificate), "--tls-key", Path(key)}};
    if (!client_authority.empty()) {
      launch.flags.push_back("--tls-client-ca=" + Path(client_authority));
    }
    return launch;
  }

  // On a new connection, trusting `authority` and presenting `identity`.
  absl::Status Ask(const ServerProcess& server, const std::string& authority,
                   const std::string& identity = "none") const {
    return AskSmallQuestion(
        Connect(server.address(), {.authority = Pem(authority + ".pem"),
                                   .certificate = Pem(identity + ".pem"),
                                   .key = Pem(identity + ".key")}));
  }

 private:
  TemporaryFolder folder_;
};

TEST_F(TlsTest, ServesOnlyOverTls) {
  const ServerProcess server(With("server.pem", "server.key"));
  EXPECT_THAT(AskSmallQuestion(Connect(server.address())), IsUnavailable(""));
  EXPECT_THAT(Ask(server, "ca"), IsOk());
}

TEST_F(TlsTest, MutualTlsAdmitsOnlyAValidCertificateOfItsAuthority) {
  const ServerProcess server(With("server.pem", "server.key", "ca.pem"));
  EXPECT_THAT(Ask(server, "ca"), IsUnavailable(""));
  EXPECT_THAT(Ask(server, "ca", "expired-client"), IsUnavailable(""));
  EXPECT_THAT(Ask(server, "ca", "other-client"), IsUnavailable(""));
  EXPECT_THAT(Ask(server, "ca", "client"), IsOk());
}

TEST_F(TlsTest, RotatesWithoutAGap) {
  const ServerProcess server(With("server.pem", "server.key"));
  const Channel old_connection =
      Connect(server.address(), {.authority = Pem("ca.pem")});
  ASSERT_THAT(AskSmallQuestion(old_connection), IsOk());

  Write("server.pem", Pem("other-server.pem"));
  EXPECT_THAT(Ask(server, "ca"), IsOk()) << "halfway, the old pair serves";
  Write("server.key", Pem("other-server.key"));
  EXPECT_THAT(Ask(server, "other-ca"), IsOk());
  EXPECT_THAT(Ask(server, "ca"), IsUnavailable(""));
  EXPECT_THAT(AskSmallQuestion(old_connection), IsOk());
  EXPECT_TRUE(Eventually(
      [&] { return absl::StrContains(server.log(), "tls_reloaded"); }));
  EXPECT_THAT(server.log(), HasSubstr("tls_reload_failed"));
}

TEST_F(TlsTest, ReloadsTheClientAuthorityAndNeverFallsOpen) {
  Write("clients.pem", Pem("ca.pem"));
  const ServerProcess server(With("server.pem", "server.key", "clients.pem"));
  Write("clients.pem", "");
  EXPECT_THAT(Ask(server, "ca"), IsUnavailable(""));
  EXPECT_THAT(Ask(server, "ca", "client"), IsOk());
  Write("clients.pem", Pem("other-ca.pem"));
  EXPECT_THAT(Ask(server, "ca", "client"), IsUnavailable(""));
  EXPECT_THAT(Ask(server, "ca", "other-client"), IsOk());
}

TEST_F(TlsTest, RefusesToStartOnABadFileAndSaysWhy) {
  Write("cut.pem", Pem("server.pem") + Pem("ca.pem").substr(0, 200));
  for (const auto& [launch, words] :
       std::vector<std::pair<Launch, std::string>>{
           {With("missing.pem", "server.key"),
            "missing.pem cannot be read: No such file"},
           {With(".", "server.key"), "cannot be read: Is a directory"},
           {With("server.key", "server.key"),
            "server.key holds no PEM certificate"},
           {With("cut.pem", "server.key"),
            "cut.pem holds a damaged certificate"},
           {With("server.pem", "server.pem"),
            "holds no unencrypted PEM private key"},
           {With("server.pem", "client.key"), "client.key is not the key of"},
           {With("expired-server.pem", "expired-server.key"), "has expired"},
           {With("server.pem", "server.key", "ca.key"),
            "ca.key holds no PEM certificate"}}) {
    ServerProcess server(launch);
    ASSERT_EQ(server.address(), "") << words;
    EXPECT_EQ(server.Wait(), 1);
    EXPECT_THAT(server.log(), HasSubstr(words));
  }
}

}  // namespace
}  // namespace localmass::server
