#include "server/main/health_port.h"

#include <chrono>

#include "core/exec/status_macros.h"
#include "grpcpp/health_check_service_interface.h"
#include "localmass/v1/service.grpc.pb.h"
#include "server/main/health_reflection.h"

namespace localmass::server {
namespace {

// Stays SERVING while the main port is full, which a restart would not mend.
constexpr char kLivenessService[] = "liveness";

}  // namespace

HealthPort::~HealthPort() {
  started_.listener.reset();
  if (started_.server) {
    started_.server->Shutdown(std::chrono::system_clock::now());
  }
}

absl::Status HealthPort::Start(ServerOptions options) {
  grpc::ServerBuilder builder;
  ReflectHealthAlone(builder);
  // Anyone may reach this port, so it gets the least buffer space.
  options.limits.max_memory_bytes = 0;
  const std::lock_guard lock(mutex_);
  LOCALMASS_ASSIGN_OR_RETURN(started_,
                             StartTransport(builder, options, nullptr));
  started_.server->GetHealthCheckService()->SetServingStatus(kLivenessService,
                                                             true);
  Publish();
  return absl::OkStatus();
}

void HealthPort::SetAccepting(bool accepting) {
  const std::lock_guard lock(mutex_);
  accepting_ = accepting;
  if (started_.server) Publish();
}

void HealthPort::ReportNotServingForGood() {
  const std::lock_guard lock(mutex_);
  if (started_.server) started_.server->GetHealthCheckService()->Shutdown();
}

void HealthPort::Publish() {
  for (const char* service : {"", v1::LocalMassService::service_full_name()}) {
    started_.server->GetHealthCheckService()->SetServingStatus(service,
                                                               accepting_);
  }
}

}  // namespace localmass::server
