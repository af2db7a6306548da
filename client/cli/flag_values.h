#ifndef LOCALMASS_CLIENT_CLI_FLAG_VALUES_H_
#define LOCALMASS_CLIENT_CLI_FLAG_VALUES_H_

// Each reads the text after a flag, or says what is wrong with it.

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/numbers.h"
#include "absl/time/time.h"
#include "client/io/text.h"

namespace localmass::cli {

// CLI11's own conversions read 010 as 8, and wrap -1 into an unsigned type.
template <typename Integer, Integer kLeast>
absl::StatusOr<Integer> ParseWholeNumber(const std::string& text) {
  Integer value = 0;
  if (absl::SimpleAtoi(text, &value) && value >= kLeast) return value;
  return absl::InvalidArgumentError(io::Quoted(text) +
                                    " is not a whole number from " +
                                    std::to_string(kLeast) + " up");
}

absl::StatusOr<absl::Duration> ParseTimeout(const std::string& text);
absl::StatusOr<double> ParseScale(const std::string& text);
absl::StatusOr<double> ParseThreshold(const std::string& text);
absl::StatusOr<int32_t> ParseAxis(const std::string& text);

// Protobuf's own limit.
inline constexpr int kLargestMessage = 2047 << 20;
// In bytes, from what localmass-server's flags take: 64MiB, or 1GB.
absl::StatusOr<int> ParseMessageSize(const std::string& text);

// An empty variable in a script must not quietly mean the default.
absl::StatusOr<std::string> NotEmpty(const std::string& text);

// Names of files to write. A slip of the tab key must not overwrite the data.
absl::StatusOr<std::string> HtmlFile(const std::string& text);
absl::StatusOr<std::string> CsvFile(const std::string& text);
absl::StatusOr<std::string> ArraysFile(const std::string& text);
absl::StatusOr<std::string> MeasureFile(const std::string& text);

}  // namespace localmass::cli

#endif  // LOCALMASS_CLIENT_CLI_FLAG_VALUES_H_
