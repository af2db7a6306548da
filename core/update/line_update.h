#ifndef CORE_UPDATE_LINE_UPDATE_H_
#define CORE_UPDATE_LINE_UPDATE_H_

#include "absl/status/status.h"
#include "core/exec/work.h"
#include "core/measure/posterior_node.h"

namespace localmass::core {

// Sets the law and the normaliser of a posterior on the line, by quadrature.
absl::Status UpdateOnLine(Update& update, Work& work);

}  // namespace localmass::core

#endif  // CORE_UPDATE_LINE_UPDATE_H_
