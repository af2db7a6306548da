#include "client/io/draws/slice.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "client/io/text.h"
#include "core/exec/status_macros.h"

namespace localmass::io {
namespace {

// A slice of an array without labels gets its elements' names for labels,
// unless they would take longer than its values.
constexpr int64_t kMostNamedInSlice = 100'000;

bool IsRange(absl::string_view key) {
  return absl::StrContains(key, ':') &&
         key.find_first_not_of("0123456789:- ") == key.npos;
}

absl::StatusOr<IndexRange> ParseRange(absl::string_view key, int64_t extent) {
  const std::vector<absl::string_view> parts = absl::StrSplit(key, ':');
  std::vector<int64_t> numbers = {0, extent, 1};
  for (size_t i = 0; i < parts.size(); ++i) {
    if (i >= numbers.size() ||
        (!parts[i].empty() && !absl::SimpleAtoi(parts[i], &numbers[i])) ||
        numbers[2] <= 0) {
      return absl::InvalidArgumentError(
          Quoted(key) +
          " is not START:STOP or START:STOP:STEP, with a "
          "positive step");
    }
  }
  const auto index = [&](int64_t number) {
    return std::clamp<int64_t>(number < 0 ? number + extent : number, 0,
                               extent);
  };
  const int64_t first = index(numbers[0]);
  const int64_t length = index(numbers[1]) - first;
  if (length <= 0) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the range ", key, " takes nothing from an axis of ", extent,
        "; it counts from 0, and stops before its second number"));
  }
  const int64_t step = std::min(numbers[2], length);
  return IndexRange{first, (length - 1) / step + 1, step};
}

std::optional<int64_t> IndexOfLabel(const Variable& array, size_t axis,
                                    absl::string_view key) {
  if (array.labels.empty()) return std::nullopt;
  const int64_t stride = StridesOf(array.shape)[axis];
  for (int64_t index = 0; index < array.shape[axis]; ++index) {
    const auto label = core::ParseIndexedName(array.labels[index * stride]);
    if (label && label->keys.size() == array.shape.size() &&
        label->keys[axis] == key) {
      return index;
    }
  }
  return std::nullopt;
}

// A position, as in one element's name, or else a label.
std::optional<int64_t> IndexOfKey(const Variable& array, size_t axis,
                                  absl::string_view key, bool quoted) {
  const int64_t extent = array.shape[axis];
  int64_t index = 0;
  if (!quoted && absl::SimpleAtoi(key, &index) && index >= -extent &&
      index < extent) {
    return index < 0 ? index + extent : index;
  }
  // Of Stan's w.1 to w.4, w[3] is the last; w[4] must not be that as well.
  const bool counts_from_one =
      !quoted && index == extent && IndexOfLabel(array, axis, key) == index - 1;
  return counts_from_one ? std::nullopt : IndexOfLabel(array, axis, key);
}

}  // namespace

absl::StatusOr<std::optional<Slice>> FindSlice(const Variable& array,
                                               const core::IndexedName& name) {
  if (absl::c_none_of(name.keys, IsRange)) return std::nullopt;
  if (name.keys.size() > array.shape.size() || Product(array.shape) == 0) {
    return absl::InvalidArgumentError("there is no such slice of the shape " +
                                      ShapeText(array.shape));
  }
  Slice slice{.box = WholeBox(array.shape)};
  Variable& variable = slice.variable;
  std::vector<std::string> keys = name.keys;
  for (size_t axis = 0; axis < array.shape.size(); ++axis) {
    if (axis < keys.size() && !IsRange(keys[axis])) {
      const auto index = IndexOfKey(array, axis, keys[axis], name.quoted);
      if (!index) {
        return absl::InvalidArgumentError(
            absl::StrCat("there is no ", Quoted(keys[axis]), " on axis ", axis,
                         " of the shape ", ShapeText(array.shape),
                         "; indices count from 0"));
      }
      slice.box[axis] = {*index};
      continue;
    }
    if (axis < keys.size()) {
      absl::StrReplaceAll({{" ", ""}}, &keys[axis]);
      LOCALMASS_ASSIGN_OR_RETURN(slice.box[axis],
                                 ParseRange(keys[axis], array.shape[axis]));
    }
    variable.shape.push_back(slice.box[axis].count);
    if (array.dimensions.size() == array.shape.size())
      variable.dimensions.push_back(array.dimensions[axis]);
  }
  variable.name = core::FormatIndexedName(array.name, keys, name.quoted);
  if (!array.labels.empty() || Product(variable.shape) <= kMostNamedInSlice) {
    for (const int64_t offset : OffsetsIn(array.shape, slice.box))
      variable.labels.push_back(core::LabelAt(array, offset));
  }
  return slice;
}

}  // namespace localmass::io
