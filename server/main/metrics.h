#ifndef LOCALMASS_SERVER_MAIN_METRICS_H_
#define LOCALMASS_SERVER_MAIN_METRICS_H_

#include <memory>
#include <string>

#include "server/runtime/options.h"

namespace localmass::server {

// Counts calls, and shows the counts to Prometheus.
class Metrics {
 public:
  explicit Metrics(const ServerOptions& options);
  ~Metrics();

  // Any thread may call this.
  void Record(const CallRecord& call);

  // The page in Prometheus's text format. One thread at a time may call this.
  std::string Scrape(const Load& load, const ConnectionCounts& connections);

 private:
  struct Families;
  std::unique_ptr<Families> families_;
};

}  // namespace localmass::server

#endif  // LOCALMASS_SERVER_MAIN_METRICS_H_
