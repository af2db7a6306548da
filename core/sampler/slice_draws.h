#ifndef CORE_SAMPLER_SLICE_DRAWS_H_
#define CORE_SAMPLER_SLICE_DRAWS_H_

#include <Eigen/Core>

#include "absl/types/span.h"
#include "core/sampler/doubt.h"
#include "core/sampler/frame.h"
#include "core/sampler/slice_chains.h"

namespace localmass::core {

// Draws of the whole density, from the z that were kept on slices. Each moves
// to a random place between its slice and halfway to a neighbour, and an
// importance weight makes up for the move. `levels` are the slices' log masses.
ChainDraws SpreadSliceDraws(const SliceAxis& axis,
                            absl::Span<const Frame> frames,
                            absl::Span<const SliceRecord> records,
                            const Eigen::VectorXd& levels,
                            GradientSource& source);

}  // namespace localmass::core

#endif  // CORE_SAMPLER_SLICE_DRAWS_H_
