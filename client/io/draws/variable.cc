#include "client/io/draws/variable.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "client/io/text.h"
#include "core/exec/status_macros.h"

namespace localmass::io {

int64_t Product(absl::Span<const int64_t> extents) {
  int64_t product = 1;
  for (const int64_t extent : extents) {
    if (extent == 0) return 0;
    product = product > kCeilingOfProducts / extent ? kCeilingOfProducts
                                                    : product * extent;
  }
  return product;
}

absl::Status CheckLimit(int64_t numbers, std::optional<int64_t> max_numbers) {
  if (!max_numbers || numbers <= *max_numbers) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      "more numbers are selected than one request may hold");
}

absl::Status CheckFitsAMessage(int64_t numbers) {
  constexpr int64_t kMostInAMessage = INT32_MAX / sizeof(double);
  if (numbers <= kMostInAMessage) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      "the selection takes more than the limit of ", kMostInAMessage,
      " numbers in one message; --select fewer variables"));
}

absl::Status CheckNames(absl::Span<const Variable> variables) {
  for (const Variable& variable : variables) {
    LOCALMASS_RETURN_IF_ERROR(CheckUtf8(variable.name));
    for (const std::string& label : variable.labels)
      LOCALMASS_RETURN_IF_ERROR(CheckUtf8(label));
    for (const std::string& dimension : variable.dimensions)
      LOCALMASS_RETURN_IF_ERROR(CheckUtf8(dimension));
  }
  return absl::OkStatus();
}

bool IsPartOf(absl::string_view name, absl::string_view whole) {
  if (whole.empty() || !absl::ConsumePrefix(&name, whole) || name.empty()) {
    return false;
  }
  if (name.front() == '[') return name.back() == ']';
  if (name.front() != '.' && name.front() != ':') return false;
  const bool is_complex = absl::ConsumeSuffix(&name, ".real") ||
                          absl::ConsumeSuffix(&name, ".imag");
  return name.find_first_not_of(".:0123456789") == name.npos &&
         (is_complex || absl::c_any_of(name, absl::ascii_isdigit));
}

std::string ShapeText(absl::Span<const int64_t> shape) {
  return absl::StrCat("(", absl::StrJoin(shape, ", "), ")");
}

std::string NameList(absl::Span<const Variable> variables) {
  std::vector<std::string> names;
  for (const Variable& variable : variables) names.push_back(variable.name);
  return Listed(names);
}

}  // namespace localmass::io
