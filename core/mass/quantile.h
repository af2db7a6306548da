#ifndef CORE_MASS_QUANTILE_H_
#define CORE_MASS_QUANTILE_H_

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/exec/work.h"
#include "core/family/line_measure.h"

namespace localmass::core {

// The mass at x and below it.
absl::StatusOr<double> MassUpTo(const LineMeasure& line, double x, Work& work);

// The least double within +-1e300 at which a distribution function reaches
// `probability`. It takes some 64 evaluations.
absl::StatusOr<double> Quantile(
    absl::FunctionRef<absl::StatusOr<double>(double)> mass_up_to,
    double probability);

}  // namespace localmass::core

#endif  // CORE_MASS_QUANTILE_H_
