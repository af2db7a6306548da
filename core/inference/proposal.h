#ifndef CORE_INFERENCE_PROPOSAL_H_
#define CORE_INFERENCE_PROPOSAL_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "core/density/log_density.h"

namespace localmass::core {

// A law of a density's points, from which they can be drawn.
class Proposal {
 public:
  virtual ~Proposal() = default;

  // `uniforms` has one more coordinate than the density.
  virtual Points Draw(const Points& uniforms) const = 0;
  // Need be right only inside the density's ball.
  virtual Values LogDensities(const Points& points) const = 0;
};

// Proposals that are drawn from in fixed proportions. A point is weighed by the
// density of them all, so each covers for the others.
struct MixtureProposal {
  struct Part {
    std::shared_ptr<const Proposal> proposal;
    int units = 1;  // A power of 2, as Sobol points are balanced in such runs.
  };
  enum PointSet {
    kSobol,
    // Every other point is the one before, in the opposite direction, which
    // cancels what is odd about the center. Units must then be even.
    kMirroredSobol,
    // Pseudo-random, and each from a part that is picked at random.
    kIndependent,
  };

  // The points in a round: each part's units.
  int Units() const;
  // Rounds first ... first + count - 1.
  Points Draw(size_t dimension, uint64_t seed, uint32_t first,
              uint32_t count) const;
  // Of drawing a point and finding its density, in evaluations.
  double Cost(size_t dimension) const;

  std::vector<Part> parts;
  PointSet point_set = kSobol;
};

}  // namespace localmass::core

#endif  // CORE_INFERENCE_PROPOSAL_H_
