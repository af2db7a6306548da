#ifndef CORE_POSTERIOR_PROPERNESS_H_
#define CORE_POSTERIOR_PROPERNESS_H_

#include "absl/status/status.h"
#include "core/exec/work.h"
#include "core/posterior/form.h"

namespace localmass::core {

// Refuses a posterior whose structure shows that it has no finite normaliser.
// One that passes may still have none.
absl::Status CheckProperness(const PosteriorDefinition& posterior, Work& work);

}  // namespace localmass::core

#endif  // CORE_POSTERIOR_PROPERNESS_H_
