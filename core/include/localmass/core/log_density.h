#ifndef LOCALMASS_CORE_LOG_DENSITY_H_
#define LOCALMASS_CORE_LOG_DENSITY_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "localmass/core/measure.h"
#include "localmass/core/variable.h"

namespace localmass::core {

// A model that the caller evaluates. measure.proto's LogDensity defines its
// parts in full.
//
// Each function gets a block of points, one after another, and fills outputs of
// the right size. It rejects a point by giving it a number that is not finite.
// A status that is not OK ends the call, and is its result. The functions run
// on the thread that makes the call.
struct UserModel {
  using Evaluate = std::function<absl::Status(absl::Span<const double> points,
                                              absl::Span<double> log_densities,
                                              absl::Span<double> gradients)>;
  using Map = std::function<absl::Status(absl::Span<const double> from,
                                         absl::Span<double> to)>;

  // For a model that handles its own constraints. `evaluate` then takes
  // unconstrained points, and includes the Jacobian.
  struct Mapping {
    int64_t parameters = 0;
    int64_t transformed_parameters = 0;
    Map constrain;    // To the parameters, and then the transformed ones.
    Map unconstrain;  // From the parameters alone.
  };

  int64_t dimension = 0;  // Of the points; at most 500.
  Evaluate evaluate;
  // Without a mapping: none, one for all or one for each, and maybe infinite.
  // The points lie inside them, and `evaluate` adds no Jacobian.
  Values lower;
  Values upper;
  std::optional<Mapping> mapping;

  // Draws to start from. They are matched by name where both lists of variables
  // are given, and otherwise by position.
  std::optional<Measure> start;
  std::vector<Variable> variables;
  std::vector<Variable> start_variables;
};

// The law of the model's parameters, transformed ones included. It can be cut
// down by Marginal and Contrast, but not combined with other measures.
absl::StatusOr<Measure> FromLogDensity(UserModel model);

// The law of the sum of the coordinates, each times its weight. It serves a log
// density and draws.
absl::StatusOr<Measure> Contrast(const Measure& measure, const Values& weights);

}  // namespace localmass::core

#endif  // LOCALMASS_CORE_LOG_DENSITY_H_
