#ifndef CORE_SAMPLING_RAY_PROPOSAL_H_
#define CORE_SAMPLING_RAY_PROPOSAL_H_

#include <Eigen/Core>
#include <memory>
#include <vector>

#include "core/sampling/proposal.h"

namespace localmass::core {

inline Eigen::Map<const Eigen::MatrixXd> AsMatrix(const Points& points) {
  return {points.values.data(), static_cast<Eigen::Index>(points.count),
          static_cast<Eigen::Index>(points.dimension)};
}

// The image of a standard normal under y -> anchor + factor * y.
struct Shape {
  Shape Times(double scale) const {
    return {
        anchor, factor * scale, inverse / scale,
        log_determinant + static_cast<double>(anchor.size()) * std::log(scale)};
  }
  // From each coordinate's standard deviation.
  static Shape Aligned(Eigen::VectorXd anchor, const Eigen::VectorXd& scales) {
    return {std::move(anchor), scales.asDiagonal(),
            scales.cwiseInverse().asDiagonal(), scales.array().log().sum()};
  }

  Eigen::VectorXd anchor;
  Eigen::MatrixXd factor;
  Eigen::MatrixXd inverse;
  double log_determinant = 0;
};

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

// Picks a direction from a shape's anchor, then a distance along it that stops
// at the region's boundary. No point is wasted, and the weights have no jump.
// Where the shape is far wider than a round region, it is uniform.
class RayProposal final : public Proposal {
 public:
  // The anchor must be inside the region.
  RayProposal(Shape shape, std::shared_ptr<const DistanceLaw> distance,
              const Region& region)
      : shape_(std::move(shape)),
        distance_(std::move(distance)),
        region_(region) {}

  Points Draw(const Points& uniforms) const override;
  Values LogDensities(const Points& points) const override;

 private:
  // The log of the distance's mass up to the boundary, along a unit step.
  double LogMassInside(const double* step) const;

  Shape shape_;
  std::shared_ptr<const DistanceLaw> distance_;
  Region region_;
};

}  // namespace localmass::core

#endif  // CORE_SAMPLING_RAY_PROPOSAL_H_
