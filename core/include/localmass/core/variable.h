#ifndef LOCALMASS_CORE_VARIABLE_H_
#define LOCALMASS_CORE_VARIABLE_H_

#include <cstdint>
#include <string>
#include <vector>

namespace localmass::core {

// A named run of coordinates, in row-major order. No shape: one coordinate.
// measure.proto defines the labels and dimensions in full.
struct Variable {
  std::string name;
  std::vector<int64_t> shape;
  // None, or each element as the user's file names it, such as "theta[Choate]".
  std::vector<std::string> labels = {};
  // None, or the name of each axis of the array.
  std::vector<std::string> dimensions = {};

  bool operator==(const Variable&) const = default;
};

}  // namespace localmass::core

#endif  // LOCALMASS_CORE_VARIABLE_H_
