#ifndef CORE_DIVERGENCE_BOUNDS_H_
#define CORE_DIVERGENCE_BOUNDS_H_

#include "core/divergence/integrand.h"
#include "core/mass/log_mass.h"
#include "localmass/core/re_kl.h"

namespace localmass::core {

// What D(q || p) on a ball says about q(B), given p(B) as `base`. The bounds
// hold for the largest divergence that the errors allow.
DirectedReKl BoundsFrom(const Divergence& divergence, const LogMass& base,
                        double alpha);

}  // namespace localmass::core

#endif  // CORE_DIVERGENCE_BOUNDS_H_
