#include "server/admission/memory_budget.h"

#include <algorithm>

#include "core/exec/status_macros.h"
#include "server/admission/limits.h"

namespace localmass::server {
namespace {

constexpr int64_t kSmallCallBytes = kMiB;

}  // namespace

absl::Status MemoryReservation::Resize(double bytes) {
  LOCALMASS_RETURN_IF_ERROR(CheckMemory(bytes, budget_.total_bytes_));
  const auto wanted = static_cast<int64_t>(bytes);
  if (wanted <= bytes_) {
    ShrinkTo(wanted);
    return absl::OkStatus();
  }
  const int64_t ceiling = wanted <= kSmallCallBytes
                              ? budget_.total_bytes_
                              : MemoryForLargeCalls(budget_.total_bytes_);
  const int64_t growth = wanted - bytes_;
  int64_t reserved = budget_.reserved_bytes_;
  do {
    if (growth > ceiling - reserved) {
      return Refusal(absl::UnavailableError(
                         "the server is busy: other calls hold the memory that "
                         "this one needs (max-memory); try again"),
                     "max-memory");
    }
  } while (!budget_.reserved_bytes_.compare_exchange_weak(reserved,
                                                          reserved + growth));
  bytes_ = wanted;
  peak_bytes_ = std::max(peak_bytes_, wanted);
  return absl::OkStatus();
}

void MemoryReservation::ShrinkTo(int64_t bytes) {
  if (bytes >= bytes_) return;
  budget_.reserved_bytes_ -= bytes_ - bytes;
  bytes_ = bytes;
}

}  // namespace localmass::server
