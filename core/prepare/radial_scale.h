#ifndef CORE_PREPARE_RADIAL_SCALE_H_
#define CORE_PREPARE_RADIAL_SCALE_H_

#include <cstdint>

#include "core/exec/work.h"
#include "core/measure/node.h"

namespace localmass::core {

struct RadialScale {
  LocalScale scale;
  const char* reason;  // A sentence, without its full stop.
};

// How a radial law's mass vanishes at `center`, in two or more dimensions.
RadialScale RadialScaleAt(const RadialNode& node, int64_t dimension,
                          Broadcast center, Work& work);

}  // namespace localmass::core

#endif  // CORE_PREPARE_RADIAL_SCALE_H_
