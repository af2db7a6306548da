#include "server/runtime/address.h"

#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <cerrno>
#include <set>
#include <system_error>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace localmass::server {
namespace {

// In network order.
in_port_t& PortOf(sockaddr* address) {
  return address->sa_family == AF_INET6
             ? reinterpret_cast<sockaddr_in6*>(address)->sin6_port
             : reinterpret_cast<sockaddr_in*>(address)->sin_port;
}

// Returns errno, or 0. It leaves the port that was bound in `where`.
int AddListeningSocket(addrinfo& where, std::vector<FileDescriptor>& sockets) {
  FileDescriptor made(
      socket(where.ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!made.is_open()) return errno;
  const int yes = 1;
  const int no = 0;
  setsockopt(made.get(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes));
  if (where.ai_family == AF_INET6) {
    setsockopt(made.get(), IPPROTO_IPV6, IPV6_V6ONLY, &no, sizeof(no));
  }
  if (bind(made.get(), where.ai_addr, where.ai_addrlen) != 0 ||
      listen(made.get(), SOMAXCONN) != 0 ||
      getsockname(made.get(), where.ai_addr, &where.ai_addrlen) != 0) {
    return errno;
  }
  sockets.push_back(std::move(made));
  return 0;
}

// `host` is as the user wrote it, and `name` is what to look up.
absl::StatusOr<BoundAddress> ListenOnName(const std::string& host,
                                          const std::string& name,
                                          const std::string& port) {
  const std::string refusal =
      absl::StrCat("cannot listen on ", host, ":", port, ": ");
  const addrinfo hints = {.ai_flags = AI_NUMERICSERV,
                          .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error =
          getaddrinfo(name.c_str(), port.c_str(), &hints, &found)) {
    return absl::UnavailableError(refusal + gai_strerror(error));
  }
  const absl::Cleanup free_found = [found] { freeaddrinfo(found); };

  BoundAddress bound;
  in_port_t bound_port = PortOf(found->ai_addr);
  std::set<std::string> seen;  // A hosts file may repeat an address.
  int error = 0;
  for (addrinfo* where = found; where != nullptr; where = where->ai_next) {
    const auto* bytes = reinterpret_cast<const char*>(where->ai_addr);
    if (!seen.emplace(bytes, where->ai_addrlen).second) continue;
    PortOf(where->ai_addr) = bound_port;
    error = AddListeningSocket(*where, bound.sockets);
    if (error == 0) {
      bound_port = PortOf(where->ai_addr);
    } else if (error != EAFNOSUPPORT && error != EADDRNOTAVAIL) {
      bound.sockets.clear();
      break;
    }
  }
  if (bound.sockets.empty()) {
    return absl::Status(error == EAFNOSUPPORT ? absl::StatusCode::kUnimplemented
                                              : absl::StatusCode::kUnavailable,
                        refusal + std::generic_category().message(error));
  }
  bound.address = absl::StrCat(host, ":", ntohs(bound_port));
  return bound;
}

}  // namespace

absl::StatusOr<BoundAddress> ListenOn(const std::string& host_and_port) {
  const size_t colon = host_and_port.rfind(':');
  const std::string host = host_and_port.substr(0, colon);
  const std::string port = host_and_port.substr(colon + 1);
  const std::string name(absl::StripSuffix(absl::StripPrefix(host, "["), "]"));
  if (name != "0.0.0.0" && name != "::") return ListenOnName(host, name, port);
  // One IPv6 socket serves both families, unless the kernel has no IPv6.
  absl::StatusOr<BoundAddress> both = ListenOnName(host, "::", port);
  if (!absl::IsUnimplemented(both.status())) return both;
  return ListenOnName(host, "0.0.0.0", port);
}

}  // namespace localmass::server
