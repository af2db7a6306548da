#ifndef CORE_UPDATE_CONJUGATE_H_
#define CORE_UPDATE_CONJUGATE_H_

#include "absl/status/status.h"
#include "core/exec/work.h"
#include "core/measure/posterior_node.h"

namespace localmass::core {

// Where Gaussian regressions update a prior that is made of Gaussians and
// atoms, sets the closed form and the normaliser. Otherwise it does nothing.
absl::Status UpdateIfConjugate(Update& update, Work& work);

}  // namespace localmass::core

#endif  // CORE_UPDATE_CONJUGATE_H_
