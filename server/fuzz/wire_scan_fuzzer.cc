// Holds the scanner to protobuf's own parser, on any bytes.
#include <cstdint>
#include <cstdlib>

#include "google/protobuf/arena.h"
#include "localmass/v1/batch.pb.h"
#include "server/admission/wire_scan.h"

namespace localmass::server {
namespace {

void Check(absl::string_view bytes) {
  const absl::StatusOr<int64_t> bound =
      ScanRequest(*v1::Call::descriptor(), bytes, {});
  if (!bound.ok()) return;
  google::protobuf::Arena arena;
  v1::Call& call = *v1::Call::default_instance().New(&arena);
  const bool parsed =
      call.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
  if (static_cast<int64_t>(arena.SpaceUsed()) > *bound) std::abort();
  if (!parsed) return;
  // An unknown field that got past the scanner would go here.
  const size_t size = call.ByteSizeLong();
  call.DiscardUnknownFields();
  if (call.ByteSizeLong() != size) std::abort();
}

}  // namespace
}  // namespace localmass::server

// Skips a byte, so that the seeds of request_fuzzer serve here too.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size == 0) return 0;
  const absl::string_view batch(reinterpret_cast<const char*>(data) + 1,
                                size - 1);
  localmass::server::ForEachCall(batch, [](absl::string_view call) {
    localmass::server::Check(call);
    return absl::OkStatus();
  }).IgnoreError();
  return 0;
}
