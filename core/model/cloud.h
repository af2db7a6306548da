#ifndef CORE_MODEL_CLOUD_H_
#define CORE_MODEL_CLOUD_H_

#include <array>
#include <cmath>
#include <vector>

#include "absl/status/statusor.h"
#include "core/numerics/sobol.h"
#include "core/sampling/piece.h"
#include "core/sampling/ray_proposal.h"

namespace localmass::core {

// Weighted points of a posterior, in independent replicates. Each replicate's
// weights sum to about 1.
struct Cloud {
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
  static absl::StatusOr<Cloud> Draw(const std::vector<Piece>& pieces,
                                    double log_normaliser, const Shape* laplace,
                                    double points_each, uint64_t seed,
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

// A statistic of every replicate but one, for each, and last of them all.
struct Jackknife {
  // From sums for each replicate.
  template <typename Sum, typename Statistic>
  static Jackknife Of(const std::array<Sum, kReplicates>& sums,
                      const Statistic& statistic) {
    // Subtracting one from the total would cancel where it outweighs the rest.
    std::array<Sum, kReplicates + 1> after{};
    for (int r = kReplicates; r-- > 0;) (after[r] = after[r + 1]) += sums[r];
    Jackknife result;
    Sum before{};
    for (int r = 0; r < kReplicates; ++r) {
      result.values[r] = statistic(after[r + 1] += before);
      before += sums[r];
    }
    result.values.back() = statistic(after[0]);
    return result;
  }

  Jackknife& operator+=(const Jackknife& other) {
    for (size_t r = 0; r < values.size(); ++r) values[r] += other.values[r];
    return *this;
  }

  double value() const { return values.back(); }
  // Half the width of a 95% interval.
  double Error() const;
  Estimate ToEstimate(double divisor = 1) const;

  std::array<double, kReplicates + 1> values{};
};

}  // namespace localmass::core

#endif  // CORE_MODEL_CLOUD_H_
