#ifndef CORE_NUMERICS_QUADRATURE_H_
#define CORE_NUMERICS_QUADRATURE_H_

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/exec/work.h"
#include "core/numerics/line_partition.h"
#include "core/numerics/log_math.h"

namespace localmass::core {

// Integrates a non-negative function of any magnitude over the segments, by
// adaptive Gauss-Kronrod quadrature. The function reports its own rounding
// error, which ends the refinement and is part of the result's error.
//
// The result is infinite where the function follows a power law that cannot be
// integrated out to infinity. Its error is infinite where an open end holds
// more than can be estimated; the value is then a lower bound.
absl::StatusOr<Scaled> Integrate(
    absl::Span<const Segment> segments,
    absl::FunctionRef<Scaled(const LinePoint&)> function,
    double cost_of_function, Work& work);

}  // namespace localmass::core

#endif  // CORE_NUMERICS_QUADRATURE_H_
