#ifndef LOCALMASS_CORE_COORDINATE_MASSES_H_
#define LOCALMASS_CORE_COORDINATE_MASSES_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "localmass/core/ball_mass.h"
#include "localmass/core/variable.h"

namespace localmass::core {

// coordinate_masses.proto defines these fields, and the answer's, in full.
struct CoordinateBalls {
  Values center;  // One value for each coordinate, one for all, or none for 0.
  std::vector<double> radii;
  // With it, a ball is over the elements of one of `variables` that share their
  // index on this axis.
  std::optional<int> group_axis;
  std::vector<Variable> variables;
  Norm norm = Norm::kEuclidean;
};

// Each list has a value for every ball and radius, the radius varying fastest.
struct CoordinateMasses {
  Values log_masses;
  Values lower;  // Both are empty where `log_error` is given.
  Values upper;
  // Each log mass x is within this times max(1, |x|) of the truth.
  std::optional<double> log_error;
  std::vector<int64_t> draws_inside;  // Both are empty without draws.
  Values effective_draws;
  bool undetermined = false;
  std::string method;
  std::vector<Warning> warnings;
};

// The mass of a ball under the marginal law of each coordinate, or of each
// group.
absl::StatusOr<CoordinateMasses> ComputeCoordinateMasses(
    const Measure& measure, const CoordinateBalls& balls,
    const Context& context = {});

}  // namespace localmass::core

#endif  // LOCALMASS_CORE_COORDINATE_MASSES_H_
