#ifndef CORE_DENSITY_SMOOTHED_COMPONENT_H_
#define CORE_DENSITY_SMOOTHED_COMPONENT_H_

#include <vector>

#include "core/density/restricted_density.h"
#include "core/density/smoothed_log_density.h"

namespace localmass::core {

// Also rounds off the prior's poles, puts barriers on the edges of its support,
// and softens the hard walls.
class SmoothedComponent final : public SmoothedLogDensity {
 public:
  // A hard wall's first temperature suits its margins at the `typical` points.
  SmoothedComponent(const RestrictedDensity& density, const Points& typical);

  Values InnerPoint() const override;
  bool SteepenWalls(absl::Span<const double> z) override;

 private:
  struct Line {
    const LineMeasure* law = nullptr;
    Place origin;
    double low = -kInfinity;  // The ends of the support, in z.
    double high = kInfinity;
    std::vector<Landmark> cusps;  // Inside the support, and pointing up.
  };
  struct SoftWall {
    const Wall* wall;
    size_t first;
    size_t dimension;
    double temperature;
  };

  absl::StatusOr<double> ValueWithoutBarrier(absl::Span<const double> z,
                                             Work& work) const override;
  absl::StatusOr<Derivatives> DifferentiateWithoutBarrier(
      absl::Span<const double> z, DerivativeOrder order,
      Work& work) const override;

  double ValueOfLine(const Line& line, double z) const;
  Slopes SlopesOfLine(size_t j, double z) const;
  Values Margins(const SoftWall& wall, const Points& points) const;

  const RestrictedDensity& density_;
  std::vector<Line> lines_;  // For each free coordinate.
  std::vector<SoftWall> walls_;
};

}  // namespace localmass::core

#endif  // CORE_DENSITY_SMOOTHED_COMPONENT_H_
