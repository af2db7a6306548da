// How a gRPC server of this project treats its connections.
#ifndef LOCALMASS_SERVER_RUNTIME_TRANSPORT_H_
#define LOCALMASS_SERVER_RUNTIME_TRANSPORT_H_

#include <memory>

#include "absl/status/statusor.h"
#include "grpcpp/security/server_credentials.h"
#include "grpcpp/server.h"
#include "grpcpp/server_builder.h"
#include "server/runtime/listener.h"
#include "server/runtime/options.h"

namespace localmass::server {

struct StartedServer {
  std::unique_ptr<grpc::Server> server;
  // Null without an address. It must go before the server shuts down.
  std::unique_ptr<Listener> listener;
};

// Adds the health service and starts the server, on `options.address` if there
// is one. Without credentials, connections are plaintext.
absl::StatusOr<StartedServer> StartTransport(
    grpc::ServerBuilder& builder, const ServerOptions& options,
    std::shared_ptr<grpc::ServerCredentials> credentials);

}  // namespace localmass::server

#endif  // LOCALMASS_SERVER_RUNTIME_TRANSPORT_H_
