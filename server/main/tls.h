#ifndef LOCALMASS_SERVER_MAIN_TLS_H_
#define LOCALMASS_SERVER_MAIN_TLS_H_

#include <memory>

#include "absl/status/statusor.h"
#include "server/main/certificates.h"

namespace grpc {
class ServerCredentials;
}  // namespace grpc

namespace localmass::server {

// Fails unless the files are usable now. Every new connection then gets what
// they hold at that moment, or the last usable contents if they have gone bad,
// as they do halfway through a rotation.
absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> ReloadingCredentials(
    const TlsFiles& files);

}  // namespace localmass::server

#endif  // LOCALMASS_SERVER_MAIN_TLS_H_
