#ifndef LOCALMASS_CLIENT_IO_DRAWS_FUZZ_HARNESS_H_
#define LOCALMASS_CLIENT_IO_DRAWS_FUZZ_HARNESS_H_

#include <cmath>
#include <cstdint>
#include <cstdlib>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "client/io/draws/sample.h"

namespace localmass::io {

// An input starts with lines that stand for the command line's words.
inline absl::string_view TakeLine(absl::string_view& input) {
  const absl::string_view line = input.substr(0, input.find('\n'));
  input = absl::ClippedSubstr(input, line.size() + 1);
  return line;
}

// Aborts unless it is a refusal, or finite draws whose sizes all agree.
inline void CheckSample(const absl::StatusOr<SelectedDraws>& sample) {
  if (absl::IsInvalidArgument(sample.status())) return;
  int64_t dimension = 0;
  for (const Variable& each : sample.value().variables) {
    dimension += Product(each.shape);
  }
  const int64_t draws = absl::c_accumulate(sample->chain_lengths, int64_t{0});
  const int64_t weights = std::ssize(sample->log_weights);
  if (draws == 0 || dimension != sample->values.columns() ||
      draws != sample->values.rows() || (weights != 0 && weights != draws) ||
      !absl::c_all_of(sample->values.ReadAll().value(),
                      [](double value) { return std::isfinite(value); })) {
    std::abort();
  }
}

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_DRAWS_FUZZ_HARNESS_H_
