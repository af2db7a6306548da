#ifndef CORE_MODEL_USER_SAMPLE_H_
#define CORE_MODEL_USER_SAMPLE_H_

#include <Eigen/Core>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/inference/weighted_sample.h"
#include "core/sampler/doubt.h"
#include "core/user_model/user_density.h"

namespace localmass::core {

// Unconstrained points of a caller's model, from one chain or one island. The
// weights of all the runs together sum to 1.
struct SamplerRun {
  Eigen::MatrixXd points;  // A point is a column.
  Values weights;
};

std::vector<SamplerRun> RunsOfChains(const ChainDraws& draws);

// The points' images, in these columns of the model, thinned to fit in memory.
// Absent, with a warning, where too few would fit or some image is not finite.
absl::StatusOr<std::optional<WeightedSample>> ConstrainedSample(
    const UserDensity& density, absl::Span<const int64_t> columns,
    const std::vector<SamplerRun>& runs, Work& work);

}  // namespace localmass::core

#endif  // CORE_MODEL_USER_SAMPLE_H_
