#ifndef CORE_NUMERICS_PARETO_H_
#define CORE_NUMERICS_PARETO_H_

#include <optional>
#include <string>
#include <vector>

namespace localmass::core {

// Above this Pareto k, weighted means of so many draws cannot be trusted
// (Vehtari, Simpson, Gelman, Yao and Gabry, 2024).
double ParetoThreshold(double draws);

// "Pareto k = 0.704, above 0.700", with enough digits to tell the two apart.
std::string DescribeHeavyTail(double shape, double threshold);

// The shape k of a generalised Pareto law fitted to the largest importance
// weights. Infinite where they are too few or too uneven to fit, and absent
// where the largest are equal, so that there is no tail.
std::optional<double> ParetoShape(std::vector<double> log_weights);

}  // namespace localmass::core

#endif  // CORE_NUMERICS_PARETO_H_
