#include "server/main/metrics.h"

#include <exception>
#include <utility>
#include <vector>

#include "prometheus/counter.h"
#include "prometheus/exposer.h"
#include "prometheus/gauge.h"
#include "prometheus/histogram.h"
#include "prometheus/registry.h"
#include "server/runtime/address.h"

namespace localmass::server {
namespace {

// From a tiny call to the default time limit, in seconds.
const prometheus::Histogram::BucketBoundaries& Buckets() {
  static const auto* const kBuckets =
      new prometheus::Histogram::BucketBoundaries{
          1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300};
  return *kBuckets;
}

class HttpEndpoint final : public Metrics::Endpoint {
 public:
  HttpEndpoint(const std::string& address,
               const std::shared_ptr<prometheus::Collectable>& metrics)
      : address_(address), exposer_(address) {
    exposer_.RegisterCollectable(metrics);
  }

  std::string address() const override {
    return WithBoundPort(address_, exposer_.GetListeningPorts().front());
  }

 private:
  std::string address_;
  prometheus::Exposer exposer_;
};

}  // namespace

struct Metrics::Families : prometheus::Collectable {
  prometheus::Gauge& AddGauge(const std::string& name,
                              const std::string& help) {
    return prometheus::BuildGauge()
        .Name(name)
        .Help(help)
        .Register(registry)
        .Add({});
  }

  std::vector<prometheus::MetricFamily> Collect() const override {
    const Load now = load();
    in_flight.Set(static_cast<double>(now.calls_in_flight));
    queued.Set(static_cast<double>(now.calls_queued));
    reserved.Set(static_cast<double>(now.reserved_bytes));
    return registry.Collect();
  }

  std::function<Load()> load;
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
};

Metrics::Metrics(const ServerOptions& options)
    : families_(std::make_shared<Families>()) {
  families_->AddGauge("localmass_memory_limit_bytes", "The max-memory limit.")
      .Set(static_cast<double>(options.limits.max_memory_bytes));
  families_->AddGauge("localmass_threads", "Threads that compute large calls.")
      .Set(options.threads);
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

absl::StatusOr<std::unique_ptr<Metrics::Endpoint>> Metrics::Serve(
    const std::string& address, std::function<Load()> load) {
  families_->load = std::move(load);
  try {
    return std::make_unique<HttpEndpoint>(address, families_);
  } catch (const std::exception&) {
    return CannotListen(address);
  }
}

}  // namespace localmass::server
