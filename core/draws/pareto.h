#ifndef CORE_DRAWS_PARETO_H_
#define CORE_DRAWS_PARETO_H_

#include <optional>
#include <vector>

namespace localmass::core {

// The shape k of a generalised Pareto law fitted to the largest importance
// weights. Infinite where they are too few or too uneven to fit, and absent
// where the largest are equal, so that there is no tail.
std::optional<double> ParetoShape(std::vector<double> log_weights);

}  // namespace localmass::core

#endif  // CORE_DRAWS_PARETO_H_
