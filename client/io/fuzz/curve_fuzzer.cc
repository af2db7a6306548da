#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "client/io/curve.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const absl::string_view text(reinterpret_cast<const char*>(data), size);
  std::vector<std::string> notes;
  const auto curve = localmass::io::ParseCurveTable(text, notes);
  if (curve.ok() && curve->log_radii_size() != curve->log_masses_size())
    std::abort();
  return 0;
}
