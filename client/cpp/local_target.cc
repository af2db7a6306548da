#include "client/cpp/local_target.h"

#include <arpa/inet.h>
#include <netinet/in.h>

#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace localmass::internal {
namespace {

// Takes host, host:port, [host]:port, or a bare IPv6 address.
absl::string_view HostOf(absl::string_view address) {
  if (absl::ConsumePrefix(&address, "[")) {
    return address.substr(0, address.find(']'));
  }
  const size_t colon = address.find(':');
  return colon == address.rfind(':') ? address.substr(0, colon) : address;
}

bool IsLocalAddress(absl::string_view address) {
  const std::string host(absl::StripSuffix(HostOf(address), "."));
  if (host == "localhost" || absl::EndsWith(host, ".localhost")) return true;
  // A server announces these two, and a connection to either stays here.
  if (host == "0.0.0.0" || host == "::") return true;
  const std::string as_ipv6 =
      absl::StrContains(host, ':') ? host : "::ffff:" + host;
  in6_addr ip = {};
  if (inet_pton(AF_INET6, as_ipv6.c_str(), &ip) != 1) return false;
  return IN6_IS_ADDR_LOOPBACK(&ip) ||
         (IN6_IS_ADDR_V4MAPPED(&ip) && ip.s6_addr[12] == IN_LOOPBACKNET);
}

}  // namespace

bool IsLocalTarget(absl::string_view target) {
  const std::string lower_case = absl::AsciiStrToLower(target);
  absl::string_view rest = lower_case;
  if (absl::StartsWith(rest, "unix:") ||
      absl::StartsWith(rest, "unix-abstract:")) {
    return true;
  }
  if (absl::ConsumePrefix(&rest, "dns:") ||
      absl::ConsumePrefix(&rest, "ipv4:") ||
      absl::ConsumePrefix(&rest, "ipv6:")) {
    rest.remove_prefix(rest.rfind('/') + 1);  // A name server may come first.
  }
  const std::vector<absl::string_view> addresses = absl::StrSplit(rest, ',');
  return absl::c_all_of(addresses, IsLocalAddress);
}

}  // namespace localmass::internal
