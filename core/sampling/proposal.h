#ifndef CORE_SAMPLING_PROPOSAL_H_
#define CORE_SAMPLING_PROPOSAL_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "core/sampling/section.h"

namespace localmass::core {

// A law of a section's points, from which they can be drawn.
class Proposal {
 public:
  virtual ~Proposal() = default;

  // `uniforms` has one more coordinate than the section.
  virtual Points Draw(const Points& uniforms) const = 0;
  // Need be right only inside the section's region.
  virtual Values LogDensities(const Points& points) const = 0;
};

// Proposals that are drawn from in fixed proportions. A point is weighed by the
// density of them all, so each covers for the others.
struct Blend {
  struct Part {
    std::shared_ptr<const Proposal> proposal;
    int units = 1;  // A power of 2, as Sobol points are balanced in such runs.
  };

  int Units() const;
  // Points first * units ... (first + count) * units - 1 of each part.
  Points Draw(size_t dimension, uint64_t seed, uint32_t first,
              uint32_t count) const;
  Values LogDensities(const Points& points) const;
  // Of drawing a point and finding its density, in evaluations.
  double Cost(size_t dimension) const;

  std::vector<Part> parts;
  // Every other point is the one before, in the opposite direction, which
  // cancels what is odd about the anchor. Units must then be even.
  bool mirrored = false;
};

}  // namespace localmass::core

#endif  // CORE_SAMPLING_PROPOSAL_H_
