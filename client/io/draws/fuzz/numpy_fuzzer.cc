#include "client/io/draws/fuzz/harness.h"
#include "client/io/draws/numpy.h"

namespace io = localmass::io;

// The axes, the selection, and an array or an archive.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  absl::string_view input(reinterpret_cast<const char*>(data), size);
  const absl::string_view axes = io::TakeLine(input);
  const io::DrawsOptions options{.select = std::string(io::TakeLine(input)),
                                 .drop_missing = true};
  io::CheckSample(io::ParseNpyDraws(input, axes, options));
  io::CheckSample(io::ParseNpzDraws(input, axes, options));
  return 0;
}
