#ifndef CORE_INFERENCE_MIRROR_IMAGES_H_
#define CORE_INFERENCE_MIRROR_IMAGES_H_

#include "absl/types/span.h"
#include "core/density/log_density.h"

namespace localmass::core {

// The point itself, and then its images under the symmetries that models often
// have: changes of sign, as in a * sin(b * x), and the exchange of a mixture's
// components. A model that has one has an equal mode at that image.
Points MirrorImages(const DensityTraits& traits, absl::Span<const double> z);

}  // namespace localmass::core

#endif  // CORE_INFERENCE_MIRROR_IMAGES_H_
