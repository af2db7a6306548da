#include <utility>

#include "absl/strings/str_split.h"
#include "client/io/draws/coda.h"
#include "client/io/draws/fuzz/harness.h"

namespace io = localmass::io;

// An index, a |, and a chain.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::pair<absl::string_view, absl::string_view> files = absl::StrSplit(
      absl::string_view(reinterpret_cast<const char*>(data), size),
      absl::MaxSplits('|', 1));
  io::CheckSample(
      io::ParseCodaDraws(files.first, files.second, {.drop_missing = true}));
  return 0;
}
