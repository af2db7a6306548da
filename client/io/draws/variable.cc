#include "client/io/draws/variable.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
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

std::string ElementName(const Variable& variable, int64_t offset) {
  if (variable.shape.empty()) return variable.name;
  std::vector<int64_t> index(variable.shape.size());
  for (size_t axis = index.size(); axis-- > 0;) {
    index[axis] = offset % variable.shape[axis];
    offset /= variable.shape[axis];
  }
  return absl::StrCat(variable.name, "[", absl::StrJoin(index, ","), "]");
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
