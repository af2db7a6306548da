// localmass-server: the service on a port, until SIGTERM or SIGINT.
#include <pthread.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <iostream>
#include <memory>
#include <variant>

#include "absl/strings/str_format.h"
#include "absl/synchronization/mutex.h"
#include "core/exec/status_macros.h"
#include "grpc/health/v1/health.pb.h"
#include "grpcpp/ext/proto_server_reflection_plugin.h"
#include "grpcpp/health_check_service_interface.h"
#include "server/main/flags.h"
#include "server/main/heap.h"
#include "server/main/log.h"
#include "server/main/metrics.h"
#include "server/main/tls.h"
#include "server/runtime/server.h"
#include "server/runtime/transport.h"

namespace localmass::server {
namespace {

// Network threads that wait for a CPU leave calls unread inside gRPC, where
// they expire instead of being refused.
constexpr int kComputeNiceness = 10;

// Threads inherit the mask, so this must come before any of them.
sigset_t BlockStopSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

// A port with nothing but health, for probes that cannot use TLS.
absl::StatusOr<StartedServer> StartHealthPort(const std::string& address) {
  grpc::ServerBuilder builder;
  // Anyone may reach this port, so it gets the least buffer space.
  return StartTransport(builder,
                        {.address = address, .limits = {.max_memory_bytes = 0}},
                        nullptr);
}

// Everything that listens, in the order in which it must start.
class Listeners {
 public:
  explicit Listeners(const Flags& flags) : flags_(flags) {}

  ~Listeners() {
    if (health_.server) {
      health_.server->Shutdown(std::chrono::system_clock::now());
    }
  }

  absl::Status Start() {
    // Reflection can describe only the schemas that are linked in.
    static_cast<void>(grpc::health::v1::HealthCheckRequest::descriptor());
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();

    std::shared_ptr<grpc::ServerCredentials> credentials;
    if (!flags_.tls.certificate.empty()) {
      LOCALMASS_ASSIGN_OR_RETURN(credentials, ReloadingCredentials(flags_.tls));
    }
    ServerOptions options = flags_.server;
    options.compute_niceness = kComputeNiceness;
    options.on_call_end = [this](const CallRecord& call) {
      LogCall(call);
      if (!flags_.metrics_address.empty()) metrics_.Record(call);
    };
    LOCALMASS_ASSIGN_OR_RETURN(server_, Server::Start(options, credentials));
    if (!flags_.health_address.empty()) {
      LOCALMASS_ASSIGN_OR_RETURN(health_,
                                 StartHealthPort(flags_.health_address));
    }
    if (!flags_.metrics_address.empty()) {
      LOCALMASS_ASSIGN_OR_RETURN(metrics_endpoint_,
                                 metrics_.Serve(flags_.metrics_address, [this] {
                                   return server_->load();
                                 }));
    }
    Announce();
    return absl::OkStatus();
  }

  void Await(const sigset_t& stop_signals) const {
    const timespec period = {.tv_sec = 5};
    while (sigtimedwait(&stop_signals, nullptr, &period) < 0) {
      if (server_->load().calls_in_flight == 0) ReturnFreeMemory();
    }
  }

  // False if a call is still in a step that cannot be stopped.
  bool Drain(const sigset_t& stop_signals) {
    LogEvent(LogLevel::kInfo, "draining", "health now reports NOT_SERVING");
    server_->ReportNotServing();
    if (health_.server) health_.server->GetHealthCheckService()->Shutdown();
    // A second signal cuts the delay short.
    const timespec delay = absl::ToTimespec(flags_.drain_delay);
    sigtimedwait(&stop_signals, nullptr, &delay);
    return server_->Drain(flags_.drain_timeout);
  }

 private:
  void Announce() const {
    std::cout << "listening on " << server_->address() << "\n";
    if (health_.server) std::cout << "health on " << health_.address << "\n";
    if (metrics_endpoint_) {
      std::cout << "metrics on " << metrics_endpoint_->address() << "\n";
    }
    std::cout.flush();
    LogEvent(LogLevel::kInfo, "started",
             absl::StrFormat(
                 "version %s on %s, with %d threads and %d MiB for calls",
                 LOCALMASS_VERSION, server_->address(), flags_.server.threads,
                 flags_.server.limits.max_memory_bytes / kMiB));
  }

  const Flags& flags_;
  Metrics metrics_{flags_.server};
  std::unique_ptr<Server> server_;
  StartedServer health_;
  std::unique_ptr<Metrics::Endpoint> metrics_endpoint_;
};

absl::Status Serve(const Flags& flags, const sigset_t& stop_signals) {
  Listeners listeners(flags);
  LOCALMASS_RETURN_IF_ERROR(listeners.Start());
  listeners.Await(stop_signals);
  if (!listeners.Drain(stop_signals)) {
    LogEvent(LogLevel::kWarning, "stopped", "a call was abandoned unfinished");
    FlushLog();
    std::_Exit(EXIT_SUCCESS);
  }
  LogEvent(LogLevel::kInfo, "stopped", "every call has ended");
  return absl::OkStatus();
}

int Main(int argc, char** argv) {
  const std::variant<Flags, EarlyExit> parsed = ParseFlags(argc, argv);
  if (const auto* early = std::get_if<EarlyExit>(&parsed)) {
    (early->code == 0 ? std::cout : std::cerr) << early->text;
    return early->code;
  }
  const Flags& flags = *std::get_if<Flags>(&parsed);
  const sigset_t stop_signals = BlockStopSignals();
  // Losing the log's reader is no reason to die.
  std::signal(SIGPIPE, SIG_IGN);
  ConfigureHeap();
  // Debian's abseil leaves this debugging aid on, and gRPC pays for it at each
  // lock.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  StartLog(flags.log_level);
  const absl::Status status = Serve(flags, stop_signals);
  FlushLog();
  if (status.ok()) return EXIT_SUCCESS;
  std::cerr << "localmass-server: " << status.message() << "\n";
  return EXIT_FAILURE;
}

}  // namespace
}  // namespace localmass::server

int main(int argc, char** argv) { return localmass::server::Main(argc, argv); }
