#ifndef CORE_UPDATE_PROPERNESS_H_
#define CORE_UPDATE_PROPERNESS_H_

#include "absl/status/status.h"
#include "core/exec/work.h"
#include "core/measure/posterior_node.h"

namespace localmass::core {

// Refuses a posterior whose structure shows that it has no finite normaliser.
// One that passes may still have none.
absl::Status CheckProperness(const Update& update, Work& work);

}  // namespace localmass::core

#endif  // CORE_UPDATE_PROPERNESS_H_
