#ifndef CORE_INFERENCE_AXIS_PROPOSAL_H_
#define CORE_INFERENCE_AXIS_PROPOSAL_H_

#include "core/inference/ray_proposal.h"

namespace localmass::core {

// A bent Gaussian over the whole space, drawn along its principal axes. A
// posterior's skew lies mostly along the longest, and Sobol points do far
// better on such a function than on directions and distances. So that axis is
// skewed, and the others' means and scales follow it.
class AxisProposal final : public Proposal {
 public:
  // `shape` has the mean and spread of the weighted points.
  AxisProposal(const GaussianShape& shape, const Points& points,
               const Eigen::VectorXd& weights);

  Points Draw(const Points& uniforms) const override;
  Values LogDensities(const Points& points) const override;

 private:
  GaussianShape shape_;
  double widening_;
  // The first coordinate is sinh(stretch * t + lean), shifted and scaled.
  double stretch_ = 0;
  double lean_ = 0;
  // Each other one is scaled by e^(growth * t), and moved by bend * (t^2 - 1).
  Eigen::VectorXd growths_;
  Eigen::VectorXd bends_;
};

}  // namespace localmass::core

#endif  // CORE_INFERENCE_AXIS_PROPOSAL_H_
