#ifndef CORE_NAMING_MATCHING_H_
#define CORE_NAMING_MATCHING_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/naming/alignment.h"

namespace localmass::core {

// Which coordinates an audit compares. A known measure on the line that meets a
// larger one stands for every coordinate. If neither measure names its
// coordinates, there is one variable, which has no name.
struct Matching : Alignment {
  // Of one of the target's coordinates that is compared; empty without names.
  std::string NameOf(int64_t coordinate) const;
  // Likewise, and empty where it is the name.
  std::string LabelOf(int64_t coordinate) const;
  // Of what was not compared, and of what was paired by a guess.
  std::vector<Warning> Warnings() const;

  int64_t target_dimension = 0;  // After any stretching.
  int64_t coordinates = 0;       // How many are compared.
};

// What matching needs to know of a measure.
struct NamedCoordinates {
  const std::vector<Variable>& variables;
  int64_t dimension = 0;
  bool is_known = false;  // If so, one coordinate can stand for many.
};

// The result refers to the variables.
absl::StatusOr<Matching> MatchCoordinates(
    const NamedCoordinates& target, const NamedCoordinates& approximation);

}  // namespace localmass::core

#endif  // CORE_NAMING_MATCHING_H_
