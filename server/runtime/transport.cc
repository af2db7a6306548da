#include "server/runtime/transport.h"

#include <algorithm>
#include <climits>
#include <mutex>
#include <utility>

#include "core/exec/status_macros.h"
#include "grpcpp/health_check_service_interface.h"
#include "grpcpp/resource_quota.h"
#include "localmass/v1/service.grpc.pb.h"
#include "server/runtime/address.h"

namespace localmass::server {
namespace {

using Acceptor = grpc::experimental::ExternalConnectionAcceptor;

// gRPC reads INT_MAX as no limit.
int Milliseconds(absl::Duration duration) {
  return static_cast<int>(
      std::clamp<int64_t>(absl::ToInt64Milliseconds(duration), 1, INT_MAX));
}

// More than the server can hold, so that one connection can fill it and the
// next calls are refused at once instead of waiting in the client.
int MostCallsOnAConnection(const ServerOptions& options) {
  constexpr int64_t kSpareCalls = 512;
  return static_cast<int>(std::min<int64_t>(2 * options.max_queued_calls +
                                                options.max_streams +
                                                options.threads + kSpareCalls,
                                            INT_MAX));
}

void Configure(grpc::ServerBuilder& builder, const ServerOptions& options) {
  // We check a request's size ourselves, to name the limit. The quota bounds
  // what gRPC buffers until then.
  builder.SetMaxReceiveMessageSize(-1);
  grpc::ResourceQuota quota;
  quota.Resize(std::max(options.limits.max_memory_bytes / 2, 64 * kMiB));
  builder.SetResourceQuota(quota);
  // The quota does not stop calls from piling up inside gRPC when they arrive
  // faster than we can refuse them.
  builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS,
                             MostCallsOnAConnection(options));
  // gRPC would inflate a request to any size before we saw it.
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false);
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false);

  // Clients ping to find a frozen server, and we ping to find a lost client.
  builder.AddChannelArgument(
      GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 500);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 60'000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 20'000);

  builder.AddChannelArgument(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS,
                             Milliseconds(options.listener.max_handshake_time));
  builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_IDLE_MS,
                             Milliseconds(options.max_connection_idle));

  // The grace outlasts any call that began on the ageing connection.
  const Limits& limits = options.limits;
  const absl::Duration longest_call = std::max(
      limits.max_call_time, limits.max_stream_time + limits.max_reply_time);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_AGE_MS,
                             Milliseconds(options.max_connection_age));
  builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_AGE_GRACE_MS,
                             Milliseconds(longest_call + absl::Minutes(1)));
}

// The switch is global, so put it back for a host program's own servers.
std::unique_ptr<grpc::Server> BuildWithHealth(grpc::ServerBuilder& builder) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  const bool was_enabled = grpc::DefaultHealthCheckServiceEnabled();
  grpc::EnableDefaultHealthCheckService(true);
  std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  grpc::EnableDefaultHealthCheckService(was_enabled);
  return server;
}

}  // namespace

absl::StatusOr<StartedServer> StartTransport(
    grpc::ServerBuilder& builder, const ServerOptions& options,
    std::shared_ptr<grpc::ServerCredentials> credentials) {
  Configure(builder, options);
  BoundAddress bound;
  std::shared_ptr<Acceptor> acceptor;
  if (!options.address.empty()) {
    LOCALMASS_ASSIGN_OR_RETURN(bound, ListenOn(options.address));
    acceptor = builder.experimental().AddExternalConnectionAcceptor(
        grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD,
        credentials ? std::move(credentials)
                    : grpc::InsecureServerCredentials());
  }
  StartedServer started = {.server = BuildWithHealth(builder)};
  if (started.server == nullptr) {
    return absl::UnavailableError("gRPC could not start its server");
  }
  started.server->GetHealthCheckService()->SetServingStatus(
      v1::LocalMassService::service_full_name(), true);
  if (acceptor == nullptr) return started;
  LOCALMASS_ASSIGN_OR_RETURN(
      started.listener,
      Listener::Start(std::move(bound), options.listener,
                      [acceptor](FileDescriptor socket, int listening) {
                        Acceptor::NewConnectionParameters connection;
                        connection.listener_fd = listening;
                        connection.fd = socket.Release();
                        acceptor->HandleNewConnection(&connection);
                      }));
  return started;
}

}  // namespace localmass::server
