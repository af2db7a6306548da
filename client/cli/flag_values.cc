#include "client/cli/flag_values.h"

#include <CLI/CLI.hpp>
#include <cmath>

#include "absl/strings/match.h"
#include "client/io/arrays_out/array_writer.h"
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

absl::StatusOr<std::string> ArraysFile(const std::string& text) {
  if (io::IsArraysFile(text)) return text;
  return absl::InvalidArgumentError(io::Quoted(text) +
                                    " must end in .npz or .safetensors");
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

absl::StatusOr<double> ParseThreshold(const std::string& text) {
  absl::StatusOr<double> mass = io::ParseNumber(text);
  if (!mass.ok() || (*mass > 0 && *mass < 1)) return mass;
  return absl::InvalidArgumentError(
      io::Quoted(text) + " is not a probability between 0 and 1, such as 0.95");
}

absl::StatusOr<int32_t> ParseAxis(const std::string& text) {
  int32_t axis = 0;
  if (absl::SimpleAtoi(text, &axis)) return axis;
  return absl::InvalidArgumentError(
      io::Quoted(text) +
      " is not an axis: 0 for rows, 1 for columns, or -1 for the last");
}

absl::StatusOr<int> ParseMessageSize(const std::string& text) {
  std::string digits = text;
  int bytes = 0;
  // The validator rewrites the text as bytes, or returns its complaint.
  if (CLI::AsSizeValue(/*kb_is_1000=*/true)(digits).empty() &&
      absl::SimpleAtoi(digits, &bytes) && bytes >= 1024 &&
      bytes <= kLargestMessage) {
    return bytes;
  }
  return absl::InvalidArgumentError(
      io::Quoted(text) + " is not a size such as 64MiB, from 1KiB to 2047MiB");
}

}  // namespace localmass::cli
