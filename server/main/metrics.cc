#include "server/main/metrics.h"

#include <utility>

#include "prometheus/counter.h"
#include "prometheus/gauge.h"
#include "prometheus/histogram.h"
#include "prometheus/registry.h"
#include "prometheus/text_serializer.h"

namespace localmass::server {
namespace {

// From a tiny call to the default time limit, in seconds.
const prometheus::Histogram::BucketBoundaries& Buckets() {
  static const auto* const kBuckets =
      new prometheus::Histogram::BucketBoundaries{
          1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300};
  return *kBuckets;
}

}  // namespace

struct Metrics::Families {
  prometheus::Gauge& AddGauge(const std::string& name,
                              const std::string& help) {
    return prometheus::BuildGauge()
        .Name(name)
        .Help(help)
        .Register(registry)
        .Add({});
  }

  prometheus::Registry registry;
  prometheus::Family<prometheus::Counter>& calls =
      prometheus::BuildCounter()
          .Name("localmass_calls_total")
          .Help("Calls that have ended.")
          .Register(registry);
  prometheus::Family<prometheus::Counter>& refusals =
      prometheus::BuildCounter()
          .Name("localmass_refusals_total")
          .Help("Calls turned away by a limit or a shutdown.")
          .Register(registry);
  prometheus::Family<prometheus::Histogram>& queue_seconds =
      prometheus::BuildHistogram()
          .Name("localmass_queue_seconds")
          .Help("Time that a call waited for a thread.")
          .Register(registry);
  prometheus::Family<prometheus::Histogram>& compute_seconds =
      prometheus::BuildHistogram()
          .Name("localmass_compute_seconds")
          .Help("Time from taking a thread to giving it back.")
          .Register(registry);
  prometheus::Gauge& in_flight = AddGauge(
      "localmass_calls_in_flight", "Calls queued, running or being sent.");
  prometheus::Gauge& queued =
      AddGauge("localmass_calls_queued", "Calls waiting for a thread.");
  prometheus::Gauge& reserved =
      AddGauge("localmass_memory_reserved_bytes",
               "Memory set aside for calls in flight.");
  prometheus::Gauge& connections =
      AddGauge("localmass_connections", "Connections open on the main port.");
  prometheus::Gauge& accepting =
      AddGauge("localmass_accepting_connections",
               "1 if a new connection would be served, and otherwise 0.");
  prometheus::Family<prometheus::Counter>& dropped =
      prometheus::BuildCounter()
          .Name("localmass_connections_dropped_total")
          .Help("Connections closed before they were read.")
          .Register(registry);
};

Metrics::Metrics(const ServerOptions& options)
    : families_(std::make_unique<Families>()) {
  families_->AddGauge("localmass_memory_limit_bytes", "The max-memory limit.")
      .Set(static_cast<double>(options.limits.max_memory_bytes));
  families_->AddGauge("localmass_threads", "Threads that compute large calls.")
      .Set(options.threads);
  families_
      ->AddGauge("localmass_connections_limit",
                 "Most connections on the main port.")
      .Set(static_cast<double>(options.listener.max_connections));
}

Metrics::~Metrics() = default;

void Metrics::Record(const CallRecord& call) {
  const std::string method(call.method);
  const std::string code = absl::StatusCodeToString(call.code);
  families_->calls.Add({{"method", method}, {"code", code}}).Increment();
  if (!call.refusal.empty()) {
    families_->refusals.Add({{"reason", call.refusal}, {"code", code}})
        .Increment();
    // Prompt refusals would make an overloaded server look quick.
    if (call.code == absl::StatusCode::kUnavailable) return;
  }
  families_->queue_seconds.Add({{"method", method}}, Buckets())
      .Observe(absl::ToDoubleSeconds(call.queue_time));
  families_->compute_seconds.Add({{"method", method}}, Buckets())
      .Observe(absl::ToDoubleSeconds(call.compute_time));
}

std::string Metrics::Scrape(const Load& load,
                            const ConnectionCounts& connections) {
  families_->in_flight.Set(static_cast<double>(load.calls_in_flight));
  families_->queued.Set(static_cast<double>(load.calls_queued));
  families_->reserved.Set(static_cast<double>(load.reserved_bytes));
  families_->connections.Set(static_cast<double>(connections.open));
  families_->accepting.Set(connections.accepting ? 1 : 0);
  for (const auto& [reason, total] :
       {std::pair("refused", connections.refused),
        std::pair("displaced", connections.displaced),
        std::pair("silent", connections.timed_out)}) {
    prometheus::Counter& counter = families_->dropped.Add({{"reason", reason}});
    counter.Increment(static_cast<double>(total) - counter.Value());
  }
  return prometheus::TextSerializer().Serialize(families_->registry.Collect());
}

}  // namespace localmass::server
