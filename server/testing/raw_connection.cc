#include "server/testing/raw_connection.h"

#include <netinet/in.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>

#include "absl/strings/match.h"
#include "server/testing/calls.h"

namespace localmass::server {
namespace {

template <typename Address>
bool ConnectTo(const FileDescriptor& socket, const Address& peer) {
  return connect(socket.get(), reinterpret_cast<const sockaddr*>(&peer),
                 sizeof(peer)) == 0;
}

}  // namespace

RawConnection::RawConnection(const std::string& address,
                             absl::string_view greeting)
    : socket_(socket(absl::StartsWith(address, "[") ? AF_INET6 : AF_INET,
                     SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const timeval patience = absl::ToTimeval(kPatience);
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO}) {
    setsockopt(socket_.get(), SOL_SOCKET, option, &patience, sizeof(patience));
  }
  const in_port_t port =
      htons(std::stoi(address.substr(address.rfind(':') + 1)));
  connected_ =
      absl::StartsWith(address, "[")
          ? ConnectTo(socket_, sockaddr_in6{.sin6_family = AF_INET6,
                                            .sin6_port = port,
                                            .sin6_addr = in6addr_loopback})
          : ConnectTo(socket_,
                      sockaddr_in{.sin_family = AF_INET,
                                  .sin_port = port,
                                  .sin_addr = {htonl(INADDR_LOOPBACK)}});
  if (!greeting.empty()) Send(greeting);
}

void RawConnection::Send(absl::string_view bytes) const {
  send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
}

bool RawConnection::WasClosed() const {
  std::array<char, 4096> buffer;
  ssize_t size = 0;
  do {
    size = recv(socket_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
  } while (size > 0);
  return size == 0 || errno != EAGAIN;
}

std::string RawConnection::ReadAll() const {
  std::string bytes;
  std::array<char, 4096> buffer;
  for (ssize_t size = 0;
       (size = recv(socket_.get(), buffer.data(), buffer.size(), 0)) > 0;) {
    bytes.append(buffer.data(), size);
  }
  return bytes;
}

}  // namespace localmass::server
