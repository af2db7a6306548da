#ifndef LOCALMASS_SERVER_MAIN_CERTIFICATES_H_
#define LOCALMASS_SERVER_MAIN_CERTIFICATES_H_

#include <string>

#include "absl/status/statusor.h"

namespace localmass::server {

// Paths of PEM files. Without an authority, clients need no certificate.
struct TlsFiles {
  std::string certificate;
  std::string key;
  std::string client_authority;
};

// What those files hold.
struct Certificates {
  std::string chain;
  std::string key;
  std::string client_authority;

  bool operator==(const Certificates&) const = default;
};

absl::StatusOr<Certificates> ReadCertificates(const TlsFiles& files);

// Names the file and its fault, where gRPC would only fail every handshake.
absl::Status CheckCertificates(const Certificates& contents,
                               const TlsFiles& files);

}  // namespace localmass::server

#endif  // LOCALMASS_SERVER_MAIN_CERTIFICATES_H_
