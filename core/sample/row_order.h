#ifndef CORE_SAMPLE_ROW_ORDER_H_
#define CORE_SAMPLE_ROW_ORDER_H_

#include <cstdint>

#include "absl/types/span.h"
#include "core/sample/sample.h"

namespace localmass::core {

// The same in every process, so that an order made from it is too.
uint64_t HashOfValues(absl::Span<const double> values);

// Puts the rows into one chain, in an order that looks random and does not
// depend on the order that they came in.
void ForgetOrder(Sample& sample);

// Where several chains take turns row by row, as an ensemble's walkers do once
// flattened, makes each a chain of its own.
void SeparateInterleavedChains(Sample& sample);

}  // namespace localmass::core

#endif  // CORE_SAMPLE_ROW_ORDER_H_
