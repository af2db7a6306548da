#ifndef LOCALMASS_SERVER_RUNTIME_ADDRESS_H_
#define LOCALMASS_SERVER_RUNTIME_ADDRESS_H_

#include <string>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"

namespace localmass::server {

// Puts the port that the system picked in the place of port 0.
inline std::string WithBoundPort(absl::string_view address, int port) {
  if (!absl::EndsWith(address, ":0")) return std::string(address);
  return absl::StrCat(address.substr(0, address.size() - 1), port);
}

inline absl::Status CannotListen(absl::string_view address) {
  return absl::UnavailableError(
      absl::StrCat("cannot listen on ", address,
                   ": the port is in use or not permitted, or the host is not "
                   "this machine"));
}

}  // namespace localmass::server

#endif  // LOCALMASS_SERVER_RUNTIME_ADDRESS_H_
