#include "client/cli/flag_values.h"

#include <cmath>

#include "absl/strings/match.h"
#include "client/io/message_file.h"
#include "client/io/numbers.h"

namespace localmass::cli {

absl::StatusOr<absl::Duration> ParseTimeout(const std::string& text) {
  absl::Duration timeout;
  if (absl::ParseDuration(text, &timeout) && timeout > absl::ZeroDuration())
    return timeout;
  return absl::InvalidArgumentError(io::Quoted(text) +
                                    " is not a time such as 500ms, 30s or 2m");
}

absl::StatusOr<std::string> NotEmpty(const std::string& text) {
  if (text.empty()) return absl::InvalidArgumentError("it is empty");
  return text;
}

absl::StatusOr<std::string> HtmlFile(const std::string& text) {
  if (absl::EndsWithIgnoreCase(text, ".html")) return text;
  return absl::InvalidArgumentError(io::Quoted(text) + " must end in .html");
}

absl::StatusOr<std::string> CsvFile(const std::string& text) {
  if (absl::EndsWithIgnoreCase(text, ".csv")) return text;
  return absl::InvalidArgumentError(io::Quoted(text) + " must end in .csv");
}

absl::StatusOr<std::string> MeasureFile(const std::string& text) {
  if (io::IsMessageFile(text)) return text;
  return absl::InvalidArgumentError(io::Quoted(text) +
                                    " must end in .json or .txtpb");
}

absl::StatusOr<double> ParseScale(const std::string& text) {
  absl::StatusOr<double> scale = io::ParseNumber(text);
  if (!scale.ok() || (*scale > 0 && std::isfinite(*scale))) return scale;
  return absl::InvalidArgumentError(io::Quoted(text) +
                                    " is not positive and finite");
}

}  // namespace localmass::cli
