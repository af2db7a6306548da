#ifndef LOCALMASS_SERVER_RUNTIME_ADDRESS_H_
#define LOCALMASS_SERVER_RUNTIME_ADDRESS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/runtime/descriptor.h"

namespace localmass::server {

struct BoundAddress {
  std::vector<FileDescriptor> sockets;  // They listen, and do not block.
  std::string address;  // As given, but with the port that was bound.
};

// Listens on each of the host's addresses that this machine has. Both 0.0.0.0
// and [::] mean every interface, in IPv4 and in IPv6.
absl::StatusOr<BoundAddress> ListenOn(const std::string& host_and_port);

}  // namespace localmass::server

#endif  // LOCALMASS_SERVER_RUNTIME_ADDRESS_H_
