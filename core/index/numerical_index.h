#ifndef CORE_INDEX_NUMERICAL_INDEX_H_
#define CORE_INDEX_NUMERICAL_INDEX_H_

#include "absl/status/status.h"
#include "core/exec/work.h"
#include "core/measure/node.h"
#include "localmass/core/mass_index.h"

namespace localmass::core {

// Completes an index that no theorem gave, from masses at shrinking radii.
absl::Status ReadIndexFromMasses(const Measure& measure, Broadcast center,
                                 MassIndex& index, Work& work);

}  // namespace localmass::core

#endif  // CORE_INDEX_NUMERICAL_INDEX_H_
