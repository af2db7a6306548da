#ifndef CORE_NUMERICS_COUNT_KERNELS_H_
#define CORE_NUMERICS_COUNT_KERNELS_H_

#include <cstddef>
#include <cstdint>

#include "absl/types/span.h"

namespace localmass::core {

// The vectorised passes over draws. No array needs padding.

// Whether each value lies within +-limit and differs from the one `lag` before.
bool AreBoundedAndChanging(absl::Span<const double> values, double limit,
                           size_t lag);

// out[i] = |values[i] - center|
void AbsoluteOffsets(const double* values, double center,
                     absl::Span<double> out);

// Adds to counts[k] how many values are below edges[k]. Each edge takes a pass.
void CountBelow(absl::Span<const double> values, absl::Span<const double> edges,
                int64_t* counts);

}  // namespace localmass::core

#endif  // CORE_NUMERICS_COUNT_KERNELS_H_
