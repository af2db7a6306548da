#ifndef LOCALMASS_MODEL_FUNCTIONS_H_
#define LOCALMASS_MODEL_FUNCTIONS_H_

#include <functional>

#include "absl/status/status.h"
#include "absl/types/span.h"

namespace localmass {

// The functions behind a `log_density` measure.
//
// Each gets a block of points, one after another, and fills outputs of the
// right size. It rejects a point by giving it a number that is not finite. A
// status that is not OK ends the call, and is its result. They run on the
// thread that makes the call.
struct ModelFunctions {
  using Evaluate = std::function<absl::Status(absl::Span<const double> points,
                                              absl::Span<double> log_densities,
                                              absl::Span<double> gradients)>;
  using Map = std::function<absl::Status(absl::Span<const double> from,
                                         absl::Span<double> to)>;

  Evaluate evaluate;
  // Only for a measure with a `mapping`.
  Map constrain;
  Map unconstrain;
};

}  // namespace localmass

#endif  // LOCALMASS_MODEL_FUNCTIONS_H_
