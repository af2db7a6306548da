#include "client/cpp/channel.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>
#include <grpcpp/security/tls_certificate_provider.h>
#include <grpcpp/security/tls_credentials_options.h>
#include <grpcpp/support/channel_arguments.h>

#include <fstream>
#include <limits>
#include <sstream>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "client/cpp/local_target.h"
#include "service_config.h"

namespace localmass::internal {
namespace {

constexpr unsigned kCertificateReloadSeconds = 1;
constexpr int kMaxReconnectBackoffMs = 5000;

// gRPC would wait silently for a file that is missing or holds something else.
absl::Status CheckPemFile(const std::string& path, const std::string& label) {
  if (path.empty()) return absl::OkStatus();
  std::ifstream file(path);
  if (!file) {
    return absl::InvalidArgumentError(absl::StrCat("cannot read ", path));
  }
  std::ostringstream content;
  content << file.rdbuf();
  if (!absl::StrContains(content.str(), label + "-----")) {
    return absl::InvalidArgumentError(
        absl::StrCat(path, " holds no ", label, " in PEM form"));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> TlsCredentials(
    const TlsOptions& tls) {
  if (tls.certificate_file.empty() != tls.key_file.empty()) {
    return absl::InvalidArgumentError(
        "mutual TLS needs both a certificate and its key");
  }
  absl::Status files = CheckPemFile(tls.ca_file, "CERTIFICATE");
  files.Update(CheckPemFile(tls.certificate_file, "CERTIFICATE"));
  files.Update(CheckPemFile(tls.key_file, "PRIVATE KEY"));
  if (!files.ok()) return files;

  if (tls.ca_file.empty() && tls.key_file.empty()) {
    return grpc::SslCredentials({});
  }
  grpc::experimental::TlsChannelCredentialsOptions options;
  options.set_certificate_provider(
      std::make_shared<grpc::experimental::FileWatcherCertificateProvider>(
          tls.key_file, tls.certificate_file, tls.ca_file,
          kCertificateReloadSeconds));
  if (!tls.ca_file.empty()) options.watch_root_certs();
  if (!tls.key_file.empty()) options.watch_identity_key_cert_pairs();
  return grpc::experimental::TlsCredentials(options);
}

}  // namespace

absl::StatusOr<std::shared_ptr<grpc::Channel>> MakeChannel(
    const std::string& target, const ClientOptions& options) {
  if (target.empty()) {
    return absl::InvalidArgumentError("the target is empty; give host:port");
  }
  if (options.keepalive < absl::Seconds(1) ||
      options.keepalive > absl::Hours(24)) {
    return absl::InvalidArgumentError(
        absl::StrCat("keepalive is ", absl::FormatDuration(options.keepalive),
                     "; it must be from 1s to 24h"));
  }
  if (options.max_request_bytes <= 0 || options.max_response_bytes <= 0) {
    return absl::InvalidArgumentError(
        "max_request_bytes and max_response_bytes must be positive");
  }

  grpc::ChannelArguments arguments;
  arguments.SetServiceConfigJSON(kServiceConfig);
  arguments.SetMaxReceiveMessageSize(options.max_response_bytes);
  // Without this, a request over 256 KiB gets no second try.
  arguments.SetInt(GRPC_ARG_PER_RPC_RETRY_BUFFER_SIZE,
                   std::numeric_limits<int>::max());
  const auto keepalive_ms =
      static_cast<int>(absl::ToInt64Milliseconds(options.keepalive));
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, keepalive_ms);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, keepalive_ms);
  // Later versions of gRPC time a ping by this argument instead.
  arguments.SetInt("grpc.http2.ping_timeout_ms", keepalive_ms);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, kMaxReconnectBackoffMs);
  // gRPC would ask a proxy for loopback too, and get the proxy's own machine.
  if (IsLocalTarget(target)) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);

  if (options.tls && !options.tls->server_name.empty()) {
    arguments.SetSslTargetNameOverride(options.tls->server_name);
  }

  const auto credentials = options.tls ? TlsCredentials(*options.tls)
                                       : grpc::InsecureChannelCredentials();
  if (!credentials.ok()) return credentials.status();
  auto channel = grpc::CreateCustomChannel(target, *credentials, arguments);
  // For a target that it cannot parse, gRPC makes a channel that has failed
  // already, and whose errors do not say why.
  if (channel->GetState(/*try_to_connect=*/false) != GRPC_CHANNEL_IDLE) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the target \"", target,
        "\" is malformed; give host:port, dns:///name:port or ipv4:a:1,b:2"));
  }
  return channel;
}

}  // namespace localmass::internal
