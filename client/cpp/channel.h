#ifndef LOCALMASS_CLIENT_CPP_CHANNEL_H_
#define LOCALMASS_CLIENT_CPP_CHANNEL_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "localmass/client.h"

namespace localmass::internal {

// A channel with balancing, retries, health checks, keepalive and TLS set up.
absl::StatusOr<std::shared_ptr<grpc::Channel>> MakeChannel(
    const std::string& target, const ClientOptions& options);

}  // namespace localmass::internal

#endif  // LOCALMASS_CLIENT_CPP_CHANNEL_H_
