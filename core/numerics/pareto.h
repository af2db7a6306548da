#ifndef CORE_NUMERICS_PARETO_H_
#define CORE_NUMERICS_PARETO_H_

#include <optional>
#include <vector>

namespace localmass::core {

// Above this Pareto k, weighted means converge too slowly to be trusted
// (Vehtari, Simpson, Gelman, Yao and Gabry, 2024).
inline constexpr double kMostParetoK = 0.7;

// The shape k of a generalised Pareto law fitted to the largest importance
// weights. Infinite where they are too few or too uneven to fit, and absent
// where the largest are equal, so that there is no tail.
std::optional<double> ParetoShape(std::vector<double> log_weights);

}  // namespace localmass::core

#endif  // CORE_NUMERICS_PARETO_H_
