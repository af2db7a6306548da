#ifndef CORE_INFERENCE_PROFILE_PROPOSAL_H_
#define CORE_INFERENCE_PROFILE_PROPOSAL_H_

#include <Eigen/Core>
#include <vector>

#include "core/inference/ray_proposal.h"

namespace localmass::core {

// Laplace's approximation to the other coordinates, at one value of one.
struct ProfileNode {
  double value = 0;
  GaussianShape others;
  double log_marginal = 0;  // Of the one coordinate, up to a constant.
};

// Draws one coordinate from a histogram of its marginal, and then the others
// from the nearest node's shape. So it narrows as a funnel does.
class ProfileProposal final : public Proposal {
 public:
  // There are at least two nodes, and their values rise.
  ProfileProposal(Eigen::Index coordinate, std::vector<ProfileNode> nodes);

  Points Draw(const Points& uniforms) const override;
  Values LogDensities(const Points& points) const override;

 private:
  Eigen::Index coordinate_;
  std::vector<ProfileNode> nodes_;
  Values edges_;          // Of each node's cell.
  Values cumulative_;     // The probability below each edge.
  Values log_heights_;    // Of the cells.
  RayProposal standard_;  // Of the others, in their shape's units.
};

}  // namespace localmass::core

#endif  // CORE_INFERENCE_PROFILE_PROPOSAL_H_
