#include "server/runtime/transport.h"

#include <algorithm>
#include <climits>
#include <mutex>
#include <utility>

#include "grpcpp/health_check_service_interface.h"
#include "grpcpp/resource_quota.h"
#include "localmass/v1/service.grpc.pb.h"
#include "server/runtime/address.h"

namespace localmass::server {
namespace {

// gRPC reads INT_MAX as no limit.
int Milliseconds(absl::Duration duration) {
  return static_cast<int>(
      std::clamp<int64_t>(absl::ToInt64Milliseconds(duration), 1, INT_MAX));
}

void Configure(grpc::ServerBuilder& builder, const ServerOptions& options) {
  // Otherwise a second server would share the port without a word.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);

  // We check a request's size ourselves, to name the limit. The quota bounds
  // what gRPC buffers until then.
  builder.SetMaxReceiveMessageSize(-1);
  grpc::ResourceQuota quota;
  quota.Resize(std::max(options.limits.max_memory_bytes / 2, 64 * kMiB));
  builder.SetResourceQuota(quota);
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
  const std::string& address = options.address;
  int port = 0;
  if (!address.empty()) {
    builder.AddListeningPort(address,
                             credentials ? std::move(credentials)
                                         : grpc::InsecureServerCredentials(),
                             &port);
  }
  std::unique_ptr<grpc::Server> server = BuildWithHealth(builder);
  if (server == nullptr) return CannotListen(address);
  server->GetHealthCheckService()->SetServingStatus(
      v1::LocalMassService::service_full_name(), true);
  return StartedServer{std::move(server), WithBoundPort(address, port)};
}

}  // namespace localmass::server
