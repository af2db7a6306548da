#ifndef CORE_AUDIT_CORRELATION_H_
#define CORE_AUDIT_CORRELATION_H_

#include <Eigen/Core>
#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "core/exec/work.h"
#include "localmass/core/measure.h"

namespace localmass::core {

// How a measure's coordinates depend on one another, the simplest first.
enum class Coupling { kIndependent, kGaussian, kDraws, kOther };

Coupling CouplingOf(const Measure& measure);

// For a measure whose coupling is at most Gaussian. A constant coordinate is
// uncorrelated with all. The matrix is positive definite: correlations are
// shrunk by 1e-10, far more than their rounding error.
absl::StatusOr<Eigen::MatrixXd> CorrelationOf(
    const Measure& measure, const std::vector<int64_t>& coordinates,
    Work& work);

}  // namespace localmass::core

#endif  // CORE_AUDIT_CORRELATION_H_
