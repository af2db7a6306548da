#include "absl/strings/match.h"
#include "client/io/draws/csv.h"
#include "client/io/draws/fuzz/harness.h"
#include "client/io/draws/rename.h"

namespace io = localmass::io;

// The flags (d drops missing values, w reweights, and OLD=NEW renames), the
// selection, and a table.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  absl::string_view input(reinterpret_cast<const char*>(data), size);
  const absl::string_view flags = io::TakeLine(input);
  io::NameHistory history;
  const io::DrawsOptions options{
      .select = std::string(io::TakeLine(input)),
      .drop_missing = absl::StrContains(flags, 'd'),
      .reweight = absl::StrContains(flags, 'w'),
      .renames = io::ParseRenames(flags).value_or(std::vector<io::Rename>()),
      .history = &history};
  // The second reading follows the first one's choices.
  io::CheckSample(io::ParseCsvDraws(input, options));
  io::CheckSample(io::ParseCsvDraws(input, options));
  return 0;
}
