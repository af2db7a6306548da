#include "server/main/tls.h"

#include <mutex>
#include <string>
#include <type_traits>
#include <utility>

#include "core/exec/status_macros.h"
#include "grpc/grpc_security.h"
#include "grpcpp/security/server_credentials.h"
#include "server/main/log.h"

#if __has_include("grpc/credentials.h")
#include "grpc/credentials.h"
#endif

namespace localmass::server {
namespace {

// gRPC's own file watcher adopts whatever it reads, so a key that is replaced a
// moment after its certificate fails handshakes. This checks before it adopts.
class Reloader {
 public:
  Reloader(TlsFiles files, Certificates usable)
      : files_(std::move(files)), usable_(std::move(usable)) {}

  // gRPC calls this as the port opens, and before each handshake.
  static grpc_ssl_certificate_config_reload_status Fetch(
      void* reloader, grpc_ssl_server_certificate_config** config) {
    auto& self = *static_cast<Reloader*>(reloader);
    const std::lock_guard lock(self.mutex_);
    if (!self.Refresh() && self.delivered_) {
      return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_UNCHANGED;
    }
    self.delivered_ = true;
    const Certificates& pem = self.usable_;
    const grpc_ssl_pem_key_cert_pair identity = {pem.key.c_str(),
                                                 pem.chain.c_str()};
    // gRPC aborts without roots, even where it asks no client for a
    // certificate.
    const std::string& roots =
        self.files_.client_authority.empty() ? pem.chain : pem.client_authority;
    *config =
        grpc_ssl_server_certificate_config_create(roots.c_str(), &identity, 1);
    return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_NEW;
  }

 private:
  // True if the files hold something new and usable.
  bool Refresh() {
    absl::StatusOr<Certificates> read = ReadCertificates(files_);
    const bool changed = !read.ok() || *read != usable_;
    absl::Status fault = read.status();
    if (read.ok() && changed) fault = CheckCertificates(*read, files_);
    if (!fault.ok() && fault != last_fault_) {
      LogEvent(LogLevel::kError, "tls_reload_failed", fault.message());
    }
    last_fault_ = fault;
    if (!changed || !fault.ok()) return false;
    usable_ = *std::move(read);
    LogEvent(LogLevel::kInfo, "tls_reloaded", files_.certificate);
    return true;
  }

  const TlsFiles files_;
  std::mutex mutex_;
  Certificates usable_;
  absl::Status last_fault_;
  bool delivered_ = false;
};

// Presents credentials of gRPC's C interface to its C++ one. Newer versions
// have a constructor for that; in older ones the base class is an interface.
template <typename Base, bool kIsInterface = std::is_abstract_v<Base>>
class Adapter : public Base {
 public:
  explicit Adapter(grpc_server_credentials* credentials) : Base(credentials) {}
};

template <typename Base>
class Adapter<Base, true> : public Base {
 public:
  explicit Adapter(grpc_server_credentials* credentials)
      : credentials_(credentials) {}
  ~Adapter() override { grpc_server_credentials_release(credentials_); }

  void SetAuthMetadataProcessor(
      const std::shared_ptr<grpc::AuthMetadataProcessor>&) override {}

 private:
  int AddPortToServer(const std::string& address,
                      grpc_server* server) override {
    return grpc_server_add_http2_port(server, address.c_str(), credentials_);
  }

  grpc_server_credentials* credentials_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> ReloadingCredentials(
    const TlsFiles& files) {
  LOCALMASS_ASSIGN_OR_RETURN(Certificates contents, ReadCertificates(files));
  LOCALMASS_RETURN_IF_ERROR(CheckCertificates(contents, files));
  // Never freed: gRPC does not say when it has finished with it.
  auto* reloader = new Reloader(files, std::move(contents));
  return std::make_shared<Adapter<grpc::ServerCredentials>>(
      grpc_ssl_server_credentials_create_with_options(
          grpc_ssl_server_credentials_create_options_using_config_fetcher(
              files.client_authority.empty()
                  ? GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE
                  : GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY,
              Reloader::Fetch, reloader)));
}

}  // namespace localmass::server
