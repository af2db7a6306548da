#ifndef LOCALMASS_SERVER_MAIN_METRICS_PORT_H_
#define LOCALMASS_SERVER_MAIN_METRICS_PORT_H_

#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "server/runtime/options.h"

namespace localmass::server {

// Serves /metrics over HTTP for as long as it lives. No thread waits for any
// one client, so those that are idle or slow delay no other.
class MetricsPort {
 public:
  // `scrape` gives the page, and is called on one thread only.
  static absl::StatusOr<std::unique_ptr<MetricsPort>> Start(
      const std::string& address, const ListenerOptions& options,
      std::function<std::string()> scrape);

  virtual ~MetricsPort() = default;

  // As given, but with the port that was bound.
  virtual const std::string& address() const = 0;
};

}  // namespace localmass::server

#endif  // LOCALMASS_SERVER_MAIN_METRICS_PORT_H_
