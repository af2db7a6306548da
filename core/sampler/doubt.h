#ifndef CORE_SAMPLER_DOUBT_H_
#define CORE_SAMPLER_DOUBT_H_

#include <Eigen/Core>
#include <cstdint>
#include <vector>

namespace localmass::core {

// Why a sampler cannot vouch for its result.
struct Doubt {
  enum Cause {
    kChainsDisagree,
    kDivergences,
    kPoorOverlap,  // Between neighbouring slices.
    kOutOfReach,   // Rounding, a wall or the limit of slices came first.
    kRivalMode,
    kNarrowFeature,
    kJump,
    kUnvisitedMass,  // Slices show mass where chains never went.
  };

  Cause cause = kChainsDisagree;
};

// Draws of a whole density: a column for each, one chain after another.
struct ChainDraws {
  Eigen::MatrixXd points;
  std::vector<double> log_weights;  // Empty where they are equal.
  int64_t chains = 1;               // Of equal lengths.
};

}  // namespace localmass::core

#endif  // CORE_SAMPLER_DOUBT_H_
