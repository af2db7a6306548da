#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "client/io/numbers.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const absl::string_view text(reinterpret_cast<const char*>(data), size);
  const auto radii = localmass::io::ParseRadii(text);
  if (!radii.ok()) return 0;
  for (const double radius : *radii) {
    if (std::isnan(radius)) std::abort();
  }
  return 0;
}
