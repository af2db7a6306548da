#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "client/io/measure_argument.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const absl::string_view text(reinterpret_cast<const char*>(data), size);
  const auto measure = localmass::io::ParseMeasure(text);
  if (!measure.ok() && !absl::IsInvalidArgument(measure.status())) std::abort();
  return 0;
}
