#include "client/io/draws/variable.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "client/io/text.h"

namespace localmass::io {

int64_t Product(absl::Span<const int64_t> extents) {
  // Leaves room to multiply by the size of a number, and to add two.
  constexpr int64_t kCeiling = int64_t{1} << 56;
  int64_t product = 1;
  for (const int64_t extent : extents) {
    if (extent == 0) return 0;
    product = product > kCeiling / extent ? kCeiling : product * extent;
  }
  return product;
}

absl::Status CheckSize(absl::string_view what, int64_t values) {
  if (values <= kMaxValues) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat(what, " would take more than the limit of ", kMaxValues,
                   " numbers; use fewer draws, or --select fewer variables"));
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
