// localmass-server: the service on a port, until a signal stops it.
#include <pthread.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <iostream>
#include <memory>
#include <utility>
#include <variant>

#include "absl/strings/str_format.h"
#include "absl/synchronization/mutex.h"
#include "core/exec/status_macros.h"
#include "grpc/health/v1/health.pb.h"
#include "grpcpp/ext/proto_server_reflection_plugin.h"
#include "server/main/flags.h"
#include "server/main/health_port.h"
#include "server/main/heap.h"
#include "server/main/log.h"
#include "server/main/metrics.h"
#include "server/main/metrics_port.h"
#include "server/main/tls.h"
#include "server/runtime/host.h"
#include "server/runtime/server.h"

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
  // nohup ignores SIGHUP, but a signal that is blocked would still arrive.
  struct sigaction on_hangup = {};
  sigaction(SIGHUP, nullptr, &on_hangup);
  if (on_hangup.sa_handler != SIG_IGN) sigaddset(&signals, SIGHUP);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

// Shares out the file descriptors, so that no port's clients can take those of
// another port, or those that the certificates and gRPC itself need.
struct ConnectionBounds {
  explicit ConnectionBounds(int64_t descriptors)
      : side_port(std::clamp<int64_t>(descriptors / 16, 4, 64)),
        main_port(
            std::max<int64_t>(descriptors - 2 * side_port - kOwnFiles, 1)) {}

  static constexpr int64_t kOwnFiles = 40;
  int64_t side_port;  // Each of health and metrics.
  int64_t main_port;
};

// Everything that listens, in the order in which it must start.
class Listeners {
 public:
  Listeners(Flags flags, ConnectionBounds bounds)
      : flags_(WithinBounds(std::move(flags), bounds)),
        side_port_{
            .max_connections = bounds.side_port,
            .max_handshake_time = flags_.server.listener.max_handshake_time,
            .closes_oldest = true} {}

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
    options.listener.on_accepting = [this](const absl::Status& status) {
      OnAccepting(status);
    };
    LOCALMASS_ASSIGN_OR_RETURN(server_, Server::Start(options, credentials));
    if (!flags_.health_address.empty()) {
      options.address = flags_.health_address;
      options.listener = side_port_;
      LOCALMASS_RETURN_IF_ERROR(health_.Start(options));
    }
    if (!flags_.metrics_address.empty()) {
      LOCALMASS_ASSIGN_OR_RETURN(
          metrics_port_,
          MetricsPort::Start(flags_.metrics_address, side_port_, [this] {
            return metrics_.Scrape(server_->load(),
                                   server_->CountConnections());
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
    health_.ReportNotServingForGood();
    // A second signal cuts the delay short.
    const timespec delay = absl::ToTimespec(flags_.drain_delay);
    sigtimedwait(&stop_signals, nullptr, &delay);
    return server_->Drain(flags_.drain_timeout);
  }

 private:
  static Flags WithinBounds(Flags flags, ConnectionBounds bounds) {
    int64_t& connections = flags.server.listener.max_connections;
    connections = std::min(connections, bounds.main_port);
    return flags;
  }

  // The main port's own health does not change: whoever can ask there is
  // connected already, and would only stop calling a server that can answer.
  void OnAccepting(const absl::Status& status) {
    health_.SetAccepting(status.ok());
    if (status.ok()) {
      LogEvent(LogLevel::kInfo, "accepting",
               "new connections are served again");
    } else {
      LogEvent(LogLevel::kWarning, "not_accepting", status.message());
    }
  }

  void Announce() const {
    std::cout << "listening on " << server_->address() << "\n";
    if (!flags_.health_address.empty()) {
      std::cout << "health on " << health_.address() << "\n";
    }
    if (metrics_port_) {
      std::cout << "metrics on " << metrics_port_->address() << "\n";
    }
    std::cout.flush();
    LogEvent(LogLevel::kInfo, "started",
             absl::StrFormat("version %s on %s, with %d threads, %d MiB for "
                             "calls and room for %d connections",
                             LOCALMASS_VERSION, server_->address(),
                             flags_.server.threads,
                             flags_.server.limits.max_memory_bytes / kMiB,
                             flags_.server.listener.max_connections));
  }

  const Flags flags_;
  const ListenerOptions side_port_;
  Metrics metrics_{flags_.server};
  HealthPort health_;
  std::unique_ptr<Server> server_;
  std::unique_ptr<MetricsPort> metrics_port_;
};

absl::Status Serve(const Flags& flags, const sigset_t& stop_signals) {
  Listeners listeners(flags, ConnectionBounds(RaiseDescriptorLimit()));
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
