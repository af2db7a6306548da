#ifndef LOCALMASS_SERVER_MAIN_FLAGS_H_
#define LOCALMASS_SERVER_MAIN_FLAGS_H_

#include <string>
#include <variant>

#include "absl/time/time.h"
#include "server/main/certificates.h"
#include "server/main/log.h"
#include "server/runtime/options.h"

namespace localmass::server {

struct Flags {
  ServerOptions server = {.address = "127.0.0.1:50051"};
  std::string health_address;
  std::string metrics_address;
  TlsFiles tls;
  LogLevel log_level = LogLevel::kInfo;
  absl::Duration drain_delay;
  absl::Duration drain_timeout = absl::Seconds(20);
};

// The program should print `text` and end: help, the version or a usage error.
struct EarlyExit {
  int code = 0;
  std::string text;
};

// A flag --some-name that is not given takes LOCALMASS_SOME_NAME, if it is set.
std::variant<Flags, EarlyExit> ParseFlags(int argc, const char* const* argv);

}  // namespace localmass::server

#endif  // LOCALMASS_SERVER_MAIN_FLAGS_H_
