#include "client/io/numbers.h"

#include <charconv>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "client/io/text.h"
#include "localmass/builders.h"

namespace localmass::io {
namespace {

// Only guards this program's memory; the server has its own, lower limit.
constexpr int kMaxRadii = 1'000'000;

}  // namespace

absl::StatusOr<double> ParseNumber(absl::string_view text) {
  absl::string_view digits = absl::StripAsciiWhitespace(text);
  if (!absl::StartsWith(digits, "+-")) absl::ConsumePrefix(&digits, "+");
  double value = 0;
  const char* end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, value);
  if (error == std::errc::invalid_argument || stop != end ||
      std::isnan(value)) {
    return absl::InvalidArgumentError(Quoted(text) + " is not a number");
  }
  if (error == std::errc::result_out_of_range) {
    return absl::InvalidArgumentError(Quoted(text) +
                                      " is outside the range of a double");
  }
  return value;
}

absl::StatusOr<std::vector<double>> ParseNumbers(absl::string_view text) {
  std::vector<double> values;
  for (absl::string_view item : absl::StrSplit(text, ',')) {
    const absl::StatusOr<double> value = ParseNumber(item);
    if (!value.ok()) return value.status();
    values.push_back(*value);
  }
  return values;
}

absl::StatusOr<std::vector<double>> ParseRadii(absl::string_view text) {
  const std::vector<absl::string_view> parts = absl::StrSplit(text, ':');
  if (parts.size() == 1) return ParseNumbers(text);
  if (parts.size() != 3) {
    return absl::InvalidArgumentError(
        Quoted(text) + " must be a list or FIRST:LAST:COUNT, as in 1e-3:1:24");
  }
  const absl::StatusOr<double> first = ParseNumber(parts[0]);
  const absl::StatusOr<double> last = ParseNumber(parts[1]);
  for (const auto& end : {first, last}) {
    if (!end.ok()) return end.status();
    if (*end <= 0 || std::isinf(*end)) {
      return absl::InvalidArgumentError(
          absl::StrCat("the range has an end at ", *end,
                       "; both must be positive and finite"));
    }
  }
  int count = 0;
  if (!absl::SimpleAtoi(parts[2], &count) || count < 2 || count > kMaxRadii) {
    return absl::InvalidArgumentError(
        absl::StrCat("the count is ", Quoted(parts[2]),
                     "; it must be a whole number from 2 to ", kMaxRadii));
  }
  return GeometricRadii(*first, *last, count);
}

}  // namespace localmass::io
