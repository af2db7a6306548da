#include "client/cpp/connection_failure.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509.h>

#include <ctime>
#include <initializer_list>
#include <memory>
#include <string>

#include "absl/algorithm/container.h"
#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/time.h"

namespace localmass::internal {
namespace {

std::string DateOf(const ASN1_TIME* time) {
  std::tm parts = {};
  ASN1_TIME_to_tm(time, &parts);
  return absl::FormatTime("%Y-%m-%d %H:%M:%S UTC",
                          absl::FromTM(parts, absl::UTCTimeZone()),
                          absl::UTCTimeZone());
}

// Empty unless the file's first certificate is out of date by this clock.
std::string FaultOfDates(const std::string& path) {
  // A handshake on this thread would take our leftover errors for its own.
  const absl::Cleanup clear_errors = [] { ERR_clear_error(); };
  const std::unique_ptr<BIO, decltype(&BIO_free)> file(
      BIO_new_file(path.c_str(), "r"), BIO_free);
  if (file == nullptr) return "";
  const std::unique_ptr<X509, decltype(&X509_free)> certificate(
      PEM_read_bio_X509(file.get(), nullptr, nullptr, nullptr), X509_free);
  if (certificate == nullptr) return "";
  const ASN1_TIME* const start = X509_get0_notBefore(certificate.get());
  const ASN1_TIME* const end = X509_get0_notAfter(certificate.get());
  if (X509_cmp_current_time(end) < 0) return "expired on " + DateOf(end);
  if (X509_cmp_current_time(start) > 0) {
    return "is not valid until " + DateOf(start);
  }
  return "";
}

// A gRPC server closes the connection without a reason, so this is a guess.
std::string WhyServerClosed(const std::optional<TlsOptions>& tls) {
  constexpr char kOtherwise[] = ", or it may be full or stopping";
  if (!tls) {
    return absl::StrCat("it may require TLS, which this client is not using",
                        kOtherwise);
  }
  const std::string& path = tls->certificate_file;
  if (path.empty()) {
    return absl::StrCat(
        "it may require a client certificate, and none was given", kOtherwise);
  }
  if (const std::string fault = FaultOfDates(path); !fault.empty()) {
    return absl::StrCat("the certificate ", path, " ", fault);
  }
  return absl::StrCat("it may have refused the certificate ", path,
                      ", as not signed by an authority that it trusts",
                      kOtherwise);
}

// gRPC gives the cause only in words, which vary with its version and its TLS
// library. Empty if they are not known here.
std::string LikelyCause(absl::string_view message,
                        const std::optional<TlsOptions>& tls) {
  const std::string text = absl::AsciiStrToLower(message);
  const auto says = [&](std::initializer_list<absl::string_view> phrases) {
    return absl::c_any_of(phrases, [&](absl::string_view phrase) {
      return absl::StrContains(text, phrase);
    });
  };
  // A connection that breaks during a call is not reported with these words.
  if (!says({"last error:"})) return "";
  if (says({"socket closed", "connection reset", "broken pipe",
            "end of tcp stream"})) {
    return "the server closed the new connection; " + WhyServerClosed(tls);
  }
  if (!tls) return "";
  if (says({"wrong version number", "wrong_version_number"})) {
    return "the server did not answer in TLS; it probably serves plain text";
  }
  if (says({"certificate verify failed", "certificate_verify_failed"})) {
    return absl::StrCat(
        "the server's certificate was not accepted: it is not signed by ",
        tls->ca_file.empty() ? "one of the system's authorities"
                             : "an authority in " + tls->ca_file,
        ", or it is out of date");
  }
  if (says({"is not in peer certificate", "hostname verification"})) {
    return "the server's certificate is for another name";
  }
  return "";
}

}  // namespace

absl::Status ExplainFailedHandshake(absl::Status status,
                                    const std::optional<TlsOptions>& tls) {
  if (!absl::IsUnavailable(status)) return status;
  const std::string cause = LikelyCause(status.message(), tls);
  if (cause.empty()) return status;
  return absl::UnavailableError(
      absl::StrCat(cause, " (", status.message(), ")"));
}

}  // namespace localmass::internal
