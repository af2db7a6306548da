#ifndef CORE_NUMERICS_COUNT_KERNELS_H_
#define CORE_NUMERICS_COUNT_KERNELS_H_

#include <cstddef>
#include <cstdint>
#include <optional>

#include "absl/types/span.h"

namespace localmass::core {

// The vectorised passes over draws. No array needs padding.

// Whether each value lies within +-limit and differs from the one `lag` before.
bool AreBoundedAndChanging(absl::Span<const double> values, double limit,
                           size_t lag);

// out[i] = |values[i] - center|
void AbsoluteOffsets(const double* values, double center,
                     absl::Span<double> out);

// Adds to counts[k] how many values, or with a center their distances from it,
// are below edges[k]. The edges rise, and there is at least one.
void CountBelow(absl::Span<const double> values, std::optional<double> center,
                absl::Span<const double> edges, int64_t* counts);

}  // namespace localmass::core

#endif  // CORE_NUMERICS_COUNT_KERNELS_H_
