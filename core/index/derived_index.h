#ifndef CORE_INDEX_DERIVED_INDEX_H_
#define CORE_INDEX_DERIVED_INDEX_H_

#include "absl/status/statusor.h"
#include "core/exec/work.h"
#include "core/measure/node.h"
#include "localmass/core/mass_index.h"

namespace localmass::core {

// For any measure but draws.
absl::StatusOr<MassIndex> IndexFromStructure(const Measure& measure,
                                             Broadcast center, Work& work);

}  // namespace localmass::core

#endif  // CORE_INDEX_DERIVED_INDEX_H_
