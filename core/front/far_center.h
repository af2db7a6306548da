#ifndef CORE_FRONT_FAR_CENTER_H_
#define CORE_FRONT_FAR_CENTER_H_

#include "absl/status/status.h"
#include "core/exec/work.h"
#include "core/measure/node.h"

namespace localmass::core {

// Warns where a ball has next to no mass because its center is far from where a
// posterior or a correlated Gaussian lies, as the default center often is.
absl::Status WarnIfFarFromMass(const Measure& target, const Values& center,
                               double log_mass, Work& work);

}  // namespace localmass::core

#endif  // CORE_FRONT_FAR_CENTER_H_
