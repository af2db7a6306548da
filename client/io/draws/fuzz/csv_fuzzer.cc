#include "absl/strings/match.h"
#include "client/io/draws/csv.h"
#include "client/io/draws/fuzz/harness.h"

namespace io = localmass::io;

// The flags (d drops missing values, w reweights), the selection, and a table.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  absl::string_view input(reinterpret_cast<const char*>(data), size);
  const absl::string_view flags = io::TakeLine(input);
  const io::DrawsOptions options{.select = std::string(io::TakeLine(input)),
                                 .drop_missing = absl::StrContains(flags, 'd'),
                                 .reweight = absl::StrContains(flags, 'w')};
  io::CheckSample(io::ParseCsvDraws(input, options));
  return 0;
}
