#ifndef CORE_NAMING_GROUPS_H_
#define CORE_NAMING_GROUPS_H_

#include <cstdint>
#include <optional>

#include "absl/types/span.h"

namespace localmass::core {

// How an axis divides an array's elements into groups. Group g has `runs` runs
// of `run_length` consecutive elements.
struct Grouping {
  // With no axis, or one that the shape lacks, each element is a group.
  static Grouping Of(absl::Span<const int64_t> shape, std::optional<int> axis) {
    const int64_t rank = std::ssize(shape);
    const int64_t chosen = !axis ? -1 : *axis + (*axis < 0 ? rank : 0);
    Grouping grouping = {.has_axis = chosen >= 0 && chosen < rank};
    for (int64_t k = 0; k < rank; ++k) {
      if (!grouping.has_axis || k == chosen) {
        grouping.groups *= shape[k];
      } else {
        (k < chosen ? grouping.runs : grouping.run_length) *= shape[k];
      }
    }
    return grouping;
  }

  int64_t group_size() const { return runs * run_length; }
  // The offset in the array of a run's first element.
  int64_t StartOf(int64_t group, int64_t run) const {
    return (run * groups + group) * run_length;
  }

  bool has_axis = false;
  int64_t groups = 1;
  int64_t runs = 1;
  int64_t run_length = 1;
};

}  // namespace localmass::core

#endif  // CORE_NAMING_GROUPS_H_
