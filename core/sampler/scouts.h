#ifndef CORE_SAMPLER_SCOUTS_H_
#define CORE_SAMPLER_SCOUTS_H_

#include <Eigen/Core>
#include <optional>
#include <vector>

#include "absl/types/span.h"
#include "core/sampler/frame.h"

namespace localmass::core {

// Climbs the density from far out in each frame, and from any `extra` z of that
// frame. Returns, for each frame, a frame fitted to the best point that a
// valley separates from it, if there is one and the fit stays away.
std::vector<std::optional<Frame>> ScoutForRivals(
    absl::Span<const Frame> frames, absl::Span<const Eigen::MatrixXd> extra,
    const FrameFitter& fitter, GradientSource& source);

}  // namespace localmass::core

#endif  // CORE_SAMPLER_SCOUTS_H_
