#ifndef CORE_MODEL_NAMES_H_
#define CORE_MODEL_NAMES_H_

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "localmass/core/measure.h"

namespace localmass::core {

// The parameters, as warnings speak of them.
struct Names {
  // "a, b and c"
  std::string List(const std::vector<size_t>& coordinates) const {
    std::string text;
    for (size_t k = 0; k < coordinates.size(); ++k) {
      const char* joint = k + 1 == coordinates.size() ? " and " : ", ";
      absl::StrAppend(&text, k == 0 ? "" : joint, names[coordinates[k]]);
    }
    return text;
  }

  static std::string Point(const Values& point) {
    return absl::StrCat("(", absl::StrJoin(point, ", "), ")");
  }

  std::vector<std::string> names;
};

}  // namespace localmass::core

#endif  // CORE_MODEL_NAMES_H_
