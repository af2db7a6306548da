#ifndef CORE_INFERENCE_RAY_PROPOSAL_H_
#define CORE_INFERENCE_RAY_PROPOSAL_H_

#include <Eigen/Core>
#include <memory>
#include <vector>

#include "core/inference/gaussian_shape.h"
#include "core/inference/proposal.h"

namespace localmass::core {

// The law of a distance t, whose mass is like t^exponent at 0 and whose tail is
// like t^-freedom, as that of Student's t in `exponent` dimensions is. Its log
// odds are linear between knots in log t, so both directions are closed forms.
class DistanceLaw {
 public:
  struct Odds {
    double log = 0;
    double slope = 0;  // In log t.
  };

  DistanceLaw(double exponent, double freedom);

  Odds At(double log_distance) const;
  double LogDistanceAt(double log_odds) const;

 private:
  double exponent_;
  double freedom_;
  double step_;
  std::vector<double> log_odds_;
};

// Picks a direction from a shape's center, then a distance along it that stops
// at the region's boundary. No point is wasted, and the weights have no jump.
// Where the shape is far wider than a round ball, it is uniform.
class RayProposal final : public Proposal {
 public:
  // The center must be inside the ball.
  RayProposal(GaussianShape shape, std::shared_ptr<const DistanceLaw> distance,
              const CenteredBall& ball)
      : shape_(std::move(shape)), distance_(std::move(distance)), ball_(ball) {}

  Points Draw(const Points& uniforms) const override;
  Values LogDensities(const Points& points) const override;

 private:
  // The log of the distance's mass up to the boundary, along a unit step.
  double LogMassInside(const double* step) const;

  GaussianShape shape_;
  std::shared_ptr<const DistanceLaw> distance_;
  CenteredBall ball_;
};

}  // namespace localmass::core

#endif  // CORE_INFERENCE_RAY_PROPOSAL_H_
