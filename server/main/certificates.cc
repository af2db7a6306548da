#include "server/main/certificates.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509.h>

#include <cerrno>
#include <fstream>
#include <memory>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "core/exec/status_macros.h"

namespace localmass::server {
namespace {

constexpr int kLargestFile = 1 << 20;

template <typename T, auto kFree>
using Owned =
    std::unique_ptr<T, std::integral_constant<decltype(kFree), kFree>>;
using Certificate = Owned<X509, X509_free>;

absl::Status BadFile(absl::string_view flag, const std::string& path,
                     absl::string_view fault) {
  return absl::InvalidArgumentError(absl::StrCat(flag, " ", path, " ", fault));
}

absl::StatusOr<std::string> Read(absl::string_view flag,
                                 const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string contents;
  for (char byte = 0; contents.size() <= kLargestFile && file.get(byte);) {
    contents += byte;
  }
  if (contents.size() > kLargestFile) {
    return BadFile(flag, path, "is over 1 MiB");
  }
  if (file.eof()) return contents;
  return BadFile(flag, path,
                 "cannot be read: " + std::generic_category().message(errno));
}

Owned<BIO, BIO_free> Open(const std::string& pem) {
  return Owned<BIO, BIO_free>(
      BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())));
}

// OpenSSL would otherwise ask at the terminal.
int NoPassword(char*, int, int, void*) { return -1; }

absl::StatusOr<std::vector<Certificate>> ParseCertificates(
    absl::string_view flag, const std::string& path, const std::string& pem) {
  const auto input = Open(pem);
  std::vector<Certificate> certificates;
  while (X509* next =
             PEM_read_bio_X509(input.get(), nullptr, NoPassword, nullptr)) {
    certificates.emplace_back(next);
  }
  if (ERR_GET_REASON(ERR_peek_last_error()) != PEM_R_NO_START_LINE) {
    return BadFile(flag, path, "holds a damaged certificate");
  }
  if (certificates.empty()) {
    return BadFile(flag, path, "holds no PEM certificate");
  }
  return certificates;
}

absl::Status CheckIdentity(const Certificates& contents,
                           const TlsFiles& files) {
  const auto bad_certificate = [&](absl::string_view fault) {
    return BadFile("--tls-cert", files.certificate, fault);
  };
  LOCALMASS_ASSIGN_OR_RETURN(
      const std::vector<Certificate> chain,
      ParseCertificates("--tls-cert", files.certificate, contents.chain));
  X509* const own = chain.front().get();
  if (X509_cmp_current_time(X509_get0_notAfter(own)) <= 0) {
    return bad_certificate("has expired");
  }
  if (X509_cmp_current_time(X509_get0_notBefore(own)) > 0) {
    return bad_certificate("is not valid yet");
  }
  const Owned<EVP_PKEY, EVP_PKEY_free> key(PEM_read_bio_PrivateKey(
      Open(contents.key).get(), nullptr, NoPassword, nullptr));
  if (key == nullptr) {
    return BadFile("--tls-key", files.key,
                   "holds no unencrypted PEM private key");
  }
  if (X509_check_private_key(own, key.get()) != 1) {
    return BadFile("--tls-key", files.key,
                   absl::StrCat("is not the key of ", files.certificate));
  }
  const Owned<SSL_CTX, SSL_CTX_free> trial(SSL_CTX_new(TLS_server_method()));
  if (SSL_CTX_use_certificate(trial.get(), own) != 1) {
    return bad_certificate("has a key or signature too weak for TLS");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Certificates> ReadCertificates(const TlsFiles& files) {
  Certificates contents;
  LOCALMASS_ASSIGN_OR_RETURN(contents.chain,
                             Read("--tls-cert", files.certificate));
  LOCALMASS_ASSIGN_OR_RETURN(contents.key, Read("--tls-key", files.key));
  if (!files.client_authority.empty()) {
    LOCALMASS_ASSIGN_OR_RETURN(contents.client_authority,
                               Read("--tls-client-ca", files.client_authority));
  }
  return contents;
}

absl::Status CheckCertificates(const Certificates& contents,
                               const TlsFiles& files) {
  // A handshake on this thread would take our leftover errors for its own.
  const absl::Cleanup clear_errors = [] { ERR_clear_error(); };
  LOCALMASS_RETURN_IF_ERROR(CheckIdentity(contents, files));
  if (files.client_authority.empty()) return absl::OkStatus();
  return ParseCertificates("--tls-client-ca", files.client_authority,
                           contents.client_authority)
      .status();
}

}  // namespace localmass::server
