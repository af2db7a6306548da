#ifndef LOCALMASS_SERVER_TESTING_RAW_CONNECTION_H_
#define LOCALMASS_SERVER_TESTING_RAW_CONNECTION_H_

#include <string>

#include "absl/strings/string_view.h"
#include "server/runtime/descriptor.h"

namespace localmass::server {

// What a client of HTTP/2 says first: the preface, and no settings.
inline constexpr absl::string_view kHttp2Greeting(
    "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\4\0\0\0\0\0", 33);

// A TCP connection that says only what it is told to.
class RawConnection {
 public:
  // To the port of `address` on loopback, by IPv6 if its host is in brackets.
  explicit RawConnection(const std::string& address,
                         absl::string_view greeting = "");

  bool is_connected() const { return connected_; }
  void Send(absl::string_view bytes) const;
  // Whether the peer has closed it, after discarding what it sent.
  bool WasClosed() const;
  // Until the peer closes it, or has been silent for kPatience.
  std::string ReadAll() const;

 private:
  FileDescriptor socket_;
  bool connected_;
};

}  // namespace localmass::server

#endif  // LOCALMASS_SERVER_TESTING_RAW_CONNECTION_H_
