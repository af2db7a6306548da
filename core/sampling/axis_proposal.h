#ifndef CORE_SAMPLING_AXIS_PROPOSAL_H_
#define CORE_SAMPLING_AXIS_PROPOSAL_H_

#include "core/sampling/ray_proposal.h"

namespace localmass::core {

// A Gaussian over the whole space, drawn along its principal axes, the longest
// first. A posterior's skew lies mostly along a few of those, and Sobol points
// do far better on such a sum than on directions and distances.
class AxisProposal final : public Proposal {
 public:
  explicit AxisProposal(const Shape& shape);

  Points Draw(const Points& uniforms) const override;
  Values LogDensities(const Points& points) const override;

 private:
  Shape shape_;
};

}  // namespace localmass::core

#endif  // CORE_SAMPLING_AXIS_PROPOSAL_H_
