#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "client/io/json.h"
#include "localmass/v1/batch.pb.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const absl::string_view text(reinterpret_cast<const char*>(data), size);
  localmass::v1::RunBatchRequest batch;
  const absl::Status status = localmass::io::ParseJson(text, batch);
  if (!status.ok() && !absl::IsInvalidArgument(status)) std::abort();
  return 0;
}
