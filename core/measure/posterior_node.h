#ifndef CORE_MEASURE_POSTERIOR_NODE_H_
#define CORE_MEASURE_POSTERIOR_NODE_H_

#include <memory>

#include "absl/status/statusor.h"
#include "core/family/line_measure.h"
#include "localmass/core/context.h"
#include "localmass/core/measure.h"

namespace localmass::core {

// What the factories of other measures need of a posterior. PosteriorLaw, in a
// higher layer, is the one implementation.
class AbstractPosterior {
 public:
  virtual ~AbstractPosterior() = default;

  // Finds the normaliser, unless it is known. The other methods need it.
  virtual absl::Status Normalise(const Context& context) const = 0;
  // For a posterior on the line.
  virtual const LineMeasure& line() const = 0;
  // Its closed form, or else weighted draws.
  virtual absl::StatusOr<Measure> ForMarginals(
      const Context& context) const = 0;
};

struct PosteriorNode {
  std::shared_ptr<const AbstractPosterior> law;
};

}  // namespace localmass::core

#endif  // CORE_MEASURE_POSTERIOR_NODE_H_
