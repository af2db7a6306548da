#include "server/runtime/server.h"

#include <chrono>
#include <utility>

#include "core/exec/status_macros.h"
#include "grpcpp/health_check_service_interface.h"
#include "server/runtime/call.h"
#include "server/runtime/transport.h"

namespace localmass::server {
namespace {

using Phase = CallEnvironment::Phase;

constexpr int kPoolThreadsPerNetworkThread = 4;

}  // namespace

Server::Server(const ServerOptions& options)
    : environment_(std::make_unique<CallEnvironment>(options)) {}

absl::StatusOr<std::unique_ptr<Server>> Server::Start(
    const ServerOptions& options,
    std::shared_ptr<grpc::ServerCredentials> credentials) {
  std::unique_ptr<Server> self(new Server(options));
  grpc::ServerBuilder builder;
  builder.RegisterService(&self->environment_->service);
  for (int i = 0; i < options.threads; i += kPoolThreadsPerNetworkThread) {
    self->queues_.push_back(builder.AddCompletionQueue());
  }
  LOCALMASS_ASSIGN_OR_RETURN(
      StartedServer started,
      StartTransport(builder, options, std::move(credentials)));
  self->server_ = std::move(started.server);
  self->listener_ = std::move(started.listener);
  if (self->listener_) self->address_ = self->listener_->address();
  for (const auto& queue : self->queues_) {
    AcceptCalls(*self->environment_, *queue);
    self->network_threads_.emplace_back(ServeCalls, std::ref(*queue));
  }
  return self;
}

Server::~Server() {
  environment_->phase = Phase::kStopping;
  listener_.reset();
  if (server_ != nullptr) {
    // A health watch never ends by itself, so there has to be a deadline.
    server_->Shutdown(std::chrono::system_clock::now() +
                      std::chrono::milliseconds(250));
  }
  // A call that is still alive would add events to a queue.
  environment_->alive.AwaitZero();
  for (const auto& queue : queues_) queue->Shutdown();
  for (std::thread& thread : network_threads_) thread.join();
  if (network_threads_.empty()) {
    for (const auto& queue : queues_) ServeCalls(*queue);
  }
}

std::shared_ptr<grpc::Channel> Server::InProcessChannel() {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  return server_->InProcessChannel(arguments);
}

Load Server::load() const {
  return {.calls_in_flight = environment_->in_flight.count(),
          .calls_queued = environment_->scheduler.queued() +
                          environment_->permits.waiting(),
          .reserved_bytes = environment_->memory.reserved_bytes()};
}

ConnectionCounts Server::CountConnections() {
  return listener_ ? listener_->CountConnections() : ConnectionCounts();
}

void Server::ReportNotServing() {
  server_->GetHealthCheckService()->Shutdown();
}

bool Server::Drain(absl::Duration timeout) {
  ReportNotServing();
  environment_->phase = Phase::kDraining;
  if (environment_->in_flight.AwaitZero(timeout)) return true;
  environment_->phase = Phase::kStopping;
  return environment_->in_flight.AwaitZero(absl::Seconds(1));
}

}  // namespace localmass::server
