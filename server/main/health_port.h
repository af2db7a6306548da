#ifndef LOCALMASS_SERVER_MAIN_HEALTH_PORT_H_
#define LOCALMASS_SERVER_MAIN_HEALTH_PORT_H_

#include <mutex>
#include <string>

#include "absl/status/status.h"
#include "server/runtime/options.h"
#include "server/runtime/transport.h"

namespace localmass::server {

// A port with nothing but health, for probes that cannot use TLS. It says
// whether a new client of the main port would be served.
class HealthPort {
 public:
  ~HealthPort();

  // Of the options, it uses the address and those about connections.
  absl::Status Start(ServerOptions options);
  // As given, but with the port that was bound.
  const std::string& address() const { return started_.listener->address(); }

  // Any thread may call these, whether or not the port has started.
  void SetAccepting(bool accepting);
  void ReportNotServingForGood();

 private:
  void Publish();

  std::mutex mutex_;
  bool accepting_ = true;
  StartedServer started_;
};

}  // namespace localmass::server

#endif  // LOCALMASS_SERVER_MAIN_HEALTH_PORT_H_
