#ifndef CORE_DIVERGENCE_LINE_DIVERGENCE_H_
#define CORE_DIVERGENCE_LINE_DIVERGENCE_H_

#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/divergence/integrand.h"
#include "core/exec/work.h"
#include "core/family/line_measure.h"

namespace localmass::core {

// A measure on the line, divided by a constant.
struct ScaledLine {
  const LineMeasure& line;
  LogValue log_divisor = {.value = 0};
};

// Both divergences on each interval around `center`. Atoms are matched exactly.
// Densities are integrated shell by shell, so that all radii share the work.
absl::StatusOr<std::vector<BothWays>> LineDivergences(
    const ScaledLine& p, const ScaledLine& q, double center,
    absl::Span<const double> radii, double alpha, Work& work);

}  // namespace localmass::core

#endif  // CORE_DIVERGENCE_LINE_DIVERGENCE_H_
