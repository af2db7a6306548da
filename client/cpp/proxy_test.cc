// The programs where the environment names a proxy, which is a mock.

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/socket.h>

#include <array>
#include <cstdlib>
#include <future>
#include <string>

#include "absl/strings/str_cat.h"
#include "client/cpp/local_target.h"
#include "server/runtime/address.h"
#include "server/testing/calls.h"
#include "server/testing/server_process.h"

namespace localmass {
namespace {

TEST(LocalTarget, IsOneWhoseAddressesAllMeanThisMachine) {
  for (const char* target :
       {"localhost", "LocalHost.:1", "app.localhost:1", "127.0.0.1:1",
        "127.9.8.7:1", "[::1]:1", "::1", "[0:0:0:0:0:0:0:1]:1",
        "[::ffff:127.0.0.1]:1", "0.0.0.0:1", "[::]:1", "dns:///localhost:1",
        "dns:localhost:1", "dns://ns.invalid/localhost:1",
        "ipv4:127.0.0.1:1,127.0.0.2:2", "ipv6:[::1]:1,[::1]:2", "unix:/a/b",
        "unix-abstract:a"}) {
    EXPECT_TRUE(internal::IsLocalTarget(target)) << target;
  }
  for (const char* target :
       {"", "a.invalid:1", "localhost.invalid:1", "notlocalhost:1",
        "127.0.0.1.invalid:1", "192.0.2.127:1", "[2001:db8::1]:1",
        "[::ffff:192.0.2.1]:1", "dns://127.0.0.1/a.invalid:1",
        "ipv4:127.0.0.1:1,192.0.2.1:1"}) {
    EXPECT_FALSE(internal::IsLocalTarget(target)) << target;
  }
}

// The parameter is the name of a variable that gRPC reads.
class ProxyTest : public testing::TestWithParam<const char*> {
 protected:
  // Whether the command succeeds with only that variable naming the mock.
  bool Run(const std::string& command) const {
    const std::string line = absl::StrCat(
        "env -u no_proxy -u no_grpc_proxy -u grpc_proxy -u https_proxy -u "
        "http_proxy ",
        GetParam(), "=http://", mock_.address, " ", command,
        " >/dev/null 2>&1");
    // NOLINTNEXTLINE(bugprone-command-processor): the project's own programs.
    return std::system(line.c_str()) == 0;
  }

  server::FileDescriptor TryAccept() const {
    return server::FileDescriptor(
        accept(mock_.sockets.front().get(), nullptr, nullptr));
  }

 private:
  const server::BoundAddress mock_ = server::ListenOn("127.0.0.1:0").value();
};
INSTANTIATE_TEST_SUITE_P(Variable, ProxyTest,
                         testing::Values("https_proxy", "http_proxy",
                                         "grpc_proxy"));

TEST_P(ProxyTest, IsNotAskedForLoopback) {
  const server::ServerProcess server;
  const std::string address = server.address();
  const std::string port = address.substr(address.find(':'));
  EXPECT_TRUE(Run(PROBE_PROGRAM " " + address));
  // Debian 12's c-ares leaks this name, which would fail a sanitized probe.
  EXPECT_TRUE(
      Run("GRPC_DNS_RESOLVER=native " PROBE_PROGRAM " localhost" + port));
  EXPECT_TRUE(Run(COMMAND_PROGRAM " health --server ipv4:" + address));
  EXPECT_FALSE(TryAccept().is_open());
}

TEST_P(ProxyTest, IsAskedForAnyOtherName) {
  auto probe = std::async(std::launch::async, [this] {
    return Run(PROBE_PROGRAM " replica.invalid:50051");
  });
  {
    server::FileDescriptor caller(-1);
    ASSERT_TRUE(server::Eventually([&] {
      caller = TryAccept();
      return caller.is_open();
    }));
    std::array<char, 29> request = {};
    recv(caller.get(), request.data(), request.size(), MSG_WAITALL);
    EXPECT_EQ(std::string(request.begin(), request.end()),
              "CONNECT replica.invalid:50051");
  }
  EXPECT_FALSE(probe.get());
}

}  // namespace
}  // namespace localmass
