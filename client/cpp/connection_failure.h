#ifndef LOCALMASS_CLIENT_CPP_CONNECTION_FAILURE_H_
#define LOCALMASS_CLIENT_CPP_CONNECTION_FAILURE_H_

#include <optional>

#include "absl/status/status.h"
#include "localmass/client.h"

namespace localmass::internal {

// Puts the likely cause before gRPC's words for a handshake that failed. Any
// other status is returned as it is. `tls` is what the channel was made with.
absl::Status ExplainFailedHandshake(absl::Status status,
                                    const std::optional<TlsOptions>& tls);

}  // namespace localmass::internal

#endif  // LOCALMASS_CLIENT_CPP_CONNECTION_FAILURE_H_
