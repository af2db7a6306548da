#include "server/admission/limits.h"

#include <utility>

#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace localmass::server {
namespace {

constexpr absl::string_view kRefusalKey = "localmass/refusal";

std::string FormatBytes(double bytes) {
  if (bytes < kMiB) return absl::StrFormat("%.0f bytes", bytes);
  if (bytes < kGiB) return absl::StrFormat("%.6g MiB", bytes / kMiB);
  return absl::StrFormat("%.6g GiB", bytes / kGiB);
}

absl::Status CheckBytes(absl::string_view what, double bytes, int64_t limit,
                        absl::string_view name) {
  const auto most = static_cast<double>(limit);
  if (bytes <= most) return absl::OkStatus();
  return OverLimit(absl::StrCat(what, " ", FormatBytes(bytes)),
                   FormatBytes(most), name);
}

}  // namespace

absl::Status Refusal(absl::Status status, absl::string_view reason) {
  status.SetPayload(kRefusalKey, absl::Cord(reason));
  return status;
}

std::string RefusalReason(const absl::Status& status) {
  return std::string(status.GetPayload(kRefusalKey).value_or(absl::Cord()));
}

absl::Status OverLimit(absl::string_view what, absl::string_view limit,
                       absl::string_view name) {
  return Refusal(absl::InvalidArgumentError(absl::StrCat(
                     what, "; the server's limit is ", limit, " (", name, ")")),
                 name);
}

absl::Status CheckCount(const FieldPath& path, absl::string_view verb,
                        double count, absl::string_view unit, int64_t limit,
                        absl::string_view limit_name) {
  if (count <= static_cast<double>(limit)) return absl::OkStatus();
  return OverLimit(
      absl::StrFormat("%s %s %.0f%s", path.ToString(), verb, count, unit),
      absl::StrCat(limit), limit_name);
}

absl::Status CheckRequestSize(double bytes, const Limits& limits) {
  return CheckBytes("the request's size is", bytes, limits.max_request_bytes,
                    "max-request-size");
}

absl::Status CheckResponseSize(double bytes, const Limits& limits) {
  return CheckBytes("the response's size would reach", bytes,
                    limits.max_response_bytes, "max-response-size");
}

absl::Status CheckMemory(double bytes, int64_t max_memory_bytes) {
  return CheckBytes("the request's memory would reach", bytes,
                    MemoryForLargeCalls(max_memory_bytes), "max-memory");
}

absl::Status CheckWork(double evaluations, const Limits& limits) {
  if (evaluations <= static_cast<double>(limits.max_evaluations)) {
    return absl::OkStatus();
  }
  return OverLimit(
      absl::StrFormat("the request's work is about %.3g evaluations",
                      evaluations),
      absl::StrCat(limits.max_evaluations), "max-evaluations");
}

}  // namespace localmass::server
