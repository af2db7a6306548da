#ifndef CORE_INFERENCE_WEIGHTED_SAMPLE_H_
#define CORE_INFERENCE_WEIGHTED_SAMPLE_H_

#include <array>
#include <vector>

#include "absl/status/statusor.h"
#include "core/inference/fitted_sampler.h"
#include "core/inference/gaussian_shape.h"
#include "core/numerics/sobol.h"

namespace localmass::core {

// Weighted points of a posterior, in independent replicates. Each replicate's
// weights sum to about 1.
struct WeightedSample {
  // At most RowBlock::kMostRows points, padded with some of no weight.
  struct Chunk {
    size_t count() const { return weights.size(); }

    Values coordinates;  // All of one, then the next.
    Values log_weights;
    Values weights;
  };
  struct Replicate {
    std::vector<Chunk> chunks;
    double weight = 0;
    // Of the Laplace Gaussian q: the integrals of q and of sqrt(posterior q).
    double laplace_weight = 0;
    double affinity = 0;
  };

  // `laplace` may be null.
  static absl::StatusOr<WeightedSample> Draw(
      const std::vector<FittedSampler>& samplers, double log_normaliser,
      const GaussianShape* laplace, double points_each, uint64_t seed,
      Work& work);

  PointBlock PointsOf(const Chunk& chunk) const {
    return {origin, chunk.coordinates.data(), chunk.count()};
  }

  Values origin;  // Zeros.
  std::array<Replicate, kReplicates> replicates;
  double points = 0;
  Values heaviest;  // The point of most weight.
  // For each coordinate, the effective number of points that are off its atoms.
  Values effective_points;
  double effective_total = 0;
};

}  // namespace localmass::core

#endif  // CORE_INFERENCE_WEIGHTED_SAMPLE_H_
