#ifndef CORE_SAMPLE_COPIES_H_
#define CORE_SAMPLE_COPIES_H_

#include "core/sample/sample.h"

namespace localmass::core {

// Sets `distinct` and `chain_copies`, where whole rows are copies of others.
// Equal rows are not copies where rounding, discrete values or a spike explain
// them, or where a chain only stood still.
void FindCopies(Sample& sample);

}  // namespace localmass::core

#endif  // CORE_SAMPLE_COPIES_H_
