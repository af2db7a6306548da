#ifndef CORE_SAMPLING_LANDSCAPE_H_
#define CORE_SAMPLING_LANDSCAPE_H_

#include <vector>

#include "absl/status/statusor.h"
#include "core/sampling/section.h"

namespace localmass::core {

// Of the log density of a Gaussian of full rank.
Derivatives DifferentiateGaussian(const GaussianNode& node,
                                  absl::Span<const double> place);

// A smooth stand-in for a section's log density, whose peaks show where its
// mass lies. Poles are rounded off. The ball's boundary, the edges of supports
// and the hard walls become barriers, so that a peak pressed against one stands
// off by the depth of the mass, and has its shape.
class Landscape {
 public:
  explicit Landscape(const Section& section);

  absl::StatusOr<double> Height(absl::Span<const double> z, Work& work) const;
  absl::StatusOr<Derivatives> Differentiate(absl::Span<const double> z,
                                            Work& work) const;

  // The prior's length in each coordinate, or the ball's if that is less.
  const Values& scales() const { return scales_; }
  // The point that is nearest the center, and a little inside every support.
  Values InnerPoint() const;

  // Gives each hard wall a temperature that suits its margins at these points.
  void SoftenWalls(const Points& typical);
  // Cools the walls that `z` is not well inside. Returns whether there were
  // any.
  bool CoolWalls(absl::Span<const double> z);

  // Multiplies the ball's barrier. Newton's method crawls along a curved
  // boundary, unless a stiff barrier leads it there by stages.
  void SetStiffness(double stiffness) { stiffness_ = stiffness; }

 private:
  struct Line {
    const LineMeasure* law = nullptr;
    Place origin;
    double low = 0;  // The ends of the support, in z.
    double high = 0;
    std::vector<Landmark> cusps;  // Inside the support, and pointing up.
  };
  struct SoftWall {
    const Wall* wall;
    size_t first;
    size_t dimension;
    double temperature;
  };

  double HeightOfLine(const Line& line, double z) const;
  double MarginOf(const SoftWall& wall, const Values& offsets) const;
  Values OffsetsOf(absl::Span<const double> z) const;
  void AddLineDerivatives(size_t j, double z, Derivatives& sum) const;
  void AddWallDerivatives(const SoftWall& wall, absl::Span<const double> z,
                          Derivatives& sum) const;
  void AddBarrierDerivatives(absl::Span<const double> z,
                             Derivatives& sum) const;

  const Section& section_;
  std::vector<Line> lines_;  // For each free coordinate.
  std::vector<SoftWall> walls_;
  Values scales_;
  double stiffness_ = 1;
};

}  // namespace localmass::core

#endif  // CORE_SAMPLING_LANDSCAPE_H_
