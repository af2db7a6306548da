#ifndef CORE_DIVERGENCE_SHORT_SEGMENTS_H_
#define CORE_DIVERGENCE_SHORT_SEGMENTS_H_

#include <array>
#include <cstddef>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/exec/work.h"
#include "core/numerics/line_partition.h"

namespace localmass::core {

inline constexpr size_t kShortRuleNodes = 9;
using ShortRulePoints = std::array<LinePoint, kShortRuleNodes>;  // In order.
using ShortRuleValues = std::array<Scaled, kShortRuleNodes>;

struct ShortSegments {
  Scaled integral;
  Segments others;  // These are left to adaptive quadrature.
};

// A pool's corners cut the line into segments far shorter than its laws'
// widths. This integrates those on which one small Gauss-Kronrod rule is
// enough. The function is as for Integrate, and the cost is that of one point.
absl::StatusOr<ShortSegments> IntegrateShortSegments(
    absl::Span<const Segment> segments,
    absl::FunctionRef<ShortRuleValues(const ShortRulePoints&)> function,
    double cost_of_function, Work& work);

}  // namespace localmass::core

#endif  // CORE_DIVERGENCE_SHORT_SEGMENTS_H_
