#ifndef LOCALMASS_CORE_BALL_MASS_H_
#define LOCALMASS_CORE_BALL_MASS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "localmass/core/answer.h"
#include "localmass/core/context.h"
#include "localmass/core/measure.h"

namespace localmass::core {

enum class Norm { kEuclidean, kMaximum };

// Open balls around one center.
struct Balls {
  Values center;              // Empty: the origin.
  std::vector<double> radii;  // Positive; infinity is the whole space.
  Norm norm = Norm::kEuclidean;
  int automatic_radii = 0;  // Instead of radii: this many, to suit the measure.
};

struct BallMass {
  double radius = 0;
  // -infinity only where the mass is 0, or no draw is in the ball. Next to mass
  // 1 it is accurate relative to its own size, so that it gives the complement.
  Estimate log_mass;
  // Of log mass over log radius, from the ball before this one.
  std::optional<double> slope;
  // With draws: how many are in the ball, and how many independent ones would
  // say as much about it as the whole sample does.
  std::optional<int64_t> draws_inside;
  std::optional<double> effective_draws;
  // With a log density: the value is a guess, and a warning gives the cause.
  bool undetermined = false;
};

struct BallMasses {
  std::vector<BallMass> masses;  // In the order of the radii.
  std::string method;
  std::vector<Warning> warnings;
};

// How much probability lies in each ball. UNIMPLEMENTED where no method serves
// the measure in that norm.
absl::StatusOr<BallMasses> ComputeBallMass(const Measure& measure,
                                           const Balls& balls,
                                           const Context& context = {});

}  // namespace localmass::core

#endif  // LOCALMASS_CORE_BALL_MASS_H_
