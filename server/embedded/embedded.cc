#include "localmass/embedded.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "core/exec/status_macros.h"
#include "server/runtime/server.h"

namespace localmass {

struct EmbeddedService::Impl {
  std::unique_ptr<server::Server> server;
  std::shared_ptr<grpc::Channel> channel;
};

absl::StatusOr<std::unique_ptr<EmbeddedService>> EmbeddedService::Start(
    const EmbeddedOptions& options) {
  if (options.threads < 0 || options.threads > server::kMostThreads) {
    return absl::InvalidArgumentError(
        absl::StrCat("threads is ", options.threads, "; it must be from 0 to ",
                     server::kMostThreads));
  }
  if (options.max_memory_bytes < 0) {
    return absl::InvalidArgumentError(
        absl::StrCat("max_memory_bytes is ", options.max_memory_bytes,
                     "; it must not be negative"));
  }
  if (options.max_request_bytes < 0) {
    return absl::InvalidArgumentError(
        absl::StrCat("max_request_bytes is ", options.max_request_bytes,
                     "; it must not be negative"));
  }
  server::ServerOptions server_options;
  // The only caller is this process, whose model may take as long as it likes.
  server_options.limits.max_reply_time = absl::InfiniteDuration();
  server_options.limits.max_stream_time = absl::InfiniteDuration();
  if (options.threads > 0) server_options.threads = options.threads;
  if (options.max_memory_bytes > 0) {
    server_options.limits.max_memory_bytes = options.max_memory_bytes;
  }
  if (options.max_request_bytes > 0) {
    server_options.limits.max_request_bytes = options.max_request_bytes;
  }
  auto impl = std::make_unique<Impl>();
  LOCALMASS_ASSIGN_OR_RETURN(impl->server,
                             server::Server::Start(server_options));
  impl->channel = impl->server->InProcessChannel();
  return std::unique_ptr<EmbeddedService>(new EmbeddedService(std::move(impl)));
}

EmbeddedService::EmbeddedService(std::unique_ptr<Impl> impl)
    : impl_(std::move(impl)) {}

EmbeddedService::~EmbeddedService() = default;

std::shared_ptr<grpc::Channel> EmbeddedService::channel() const {
  return impl_->channel;
}

}  // namespace localmass
