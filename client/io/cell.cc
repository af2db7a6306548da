#include "client/io/cell.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "client/io/numbers.h"

namespace localmass::io {
namespace {

constexpr absl::string_view kMinusSign = "\u2212";

}  // namespace

bool IsMissing(absl::string_view cell) {
  constexpr absl::string_view kSpellings[] = {
      "", "NA", "NaN", "-NaN", "N/A", "#N/A", "<NA>", "NULL", "None"};
  return absl::c_any_of(kSpellings, [&](absl::string_view spelling) {
    return absl::EqualsIgnoreCase(cell, spelling);
  });
}

bool IsCount(absl::string_view cell) {
  return !cell.empty() && absl::c_all_of(cell, absl::ascii_isdigit);
}

absl::StatusOr<double> ParseCell(absl::string_view cell) {
  if (double value = 0; ParsePlainNumber(cell, value)) return value;
  absl::string_view rest = cell;
  std::string plain(absl::ConsumePrefix(&rest, kMinusSign) ? "-" : "");
  plain.append(rest.data(), rest.size());
  std::replace(plain.begin(), plain.end(), ',', '.');
  absl::StatusOr<double> value = ParseNumber(plain);
  if (value.ok()) return value;
  // Parsed again as written, so that the message quotes the file.
  return ParseNumber(cell);
}

bool CouldGroupThousands(absl::string_view number) {
  for (const absl::string_view sign : {kMinusSign, {"-"}, {"+"}}) {
    absl::ConsumePrefix(&number, sign);
  }
  const std::pair<absl::string_view, absl::string_view> parts =
      absl::StrSplit(number, absl::MaxSplits(',', 1));
  return !parts.first.empty() && parts.first.size() <= 3 &&
         parts.first[0] != '0' && parts.second.size() == 3 &&
         IsCount(parts.second);
}

}  // namespace localmass::io
