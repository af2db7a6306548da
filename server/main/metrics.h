#ifndef LOCALMASS_SERVER_MAIN_METRICS_H_
#define LOCALMASS_SERVER_MAIN_METRICS_H_

#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "server/runtime/options.h"

namespace localmass::server {

// Counts calls, and shows the counts to Prometheus.
class Metrics {
 public:
  explicit Metrics(const ServerOptions& options);
  ~Metrics();

  // Any thread may call this.
  void Record(const CallRecord& call);

  // Serves /metrics for as long as it lives.
  class Endpoint {
   public:
    virtual ~Endpoint() = default;
    // As given, but with the port that was bound.
    virtual std::string address() const = 0;
  };

  // Each scrape calls `load`.
  absl::StatusOr<std::unique_ptr<Endpoint>> Serve(const std::string& address,
                                                  std::function<Load()> load);

 private:
  struct Families;
  std::shared_ptr<Families> families_;
};

}  // namespace localmass::server

#endif  // LOCALMASS_SERVER_MAIN_METRICS_H_
