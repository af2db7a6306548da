#ifndef CORE_SAMPLING_CLIMBER_H_
#define CORE_SAMPLING_CLIMBER_H_

#include <Eigen/Core>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/sampling/landscape.h"
#include "core/sampling/ray_proposal.h"

namespace localmass::core {

inline absl::Span<const double> SpanOf(const Eigen::VectorXd& z) {
  return {z.data(), static_cast<size_t>(z.size())};
}

inline Eigen::VectorXd VectorOf(const Values& values) {
  return Eigen::Map<const Eigen::VectorXd>(values.data(), std::ssize(values));
}

// Where some of a section's mass lies.
struct Peak {
  Shape shape;
  double log_mass = 0;  // Laplace's, up to a constant that the peaks share.
  int finds = 1;        // How many searches ended here.
  bool pole = false;    // The search closed in on it without end.
};

// Newton's method on a smoothed log density.
class Climber {
 public:
  Climber(const Landscape& landscape, const Region& region, Work& work)
      : landscape_(landscape),
        region_(region),
        scales_(VectorOf(landscape.scales())),
        work_(work) {}

  // Adds the peak above `start`, or counts a known one again.
  absl::Status Explore(const Eigen::VectorXd& start, bool probe);
  std::vector<Peak>& peaks() { return peaks_; }

  // The Gaussian of the other coordinates, at their mode given that `held`
  // stays as it is in `start`. Absent where the climb does not settle.
  absl::StatusOr<std::optional<Shape>> ConditionalShape(
      const Eigen::VectorXd& start, Eigen::Index held);

 private:
  absl::StatusOr<double> HeightAt(const Eigen::VectorXd& z) const;
  absl::Status ApproachBoundary();
  Peak* KnownPeak();
  // Moves all coordinates but `held`. `shape_` is then of those that moved.
  absl::Status Climb(std::optional<Eigen::Index> held = std::nullopt);
  // Halves the step until it gains or doubles it while it does, and returns the
  // gain.
  absl::StatusOr<double> Advance(Eigen::VectorXd step, double slope);
  // Curvature misleads at a kink or on a plateau. This scales each axis until
  // the height falls along it about as a Gaussian's does.
  absl::Status Probe();

  Landscape landscape_;  // Its walls cool as the climbs go on.
  Region region_;
  Eigen::VectorXd scales_;
  Work& work_;
  std::vector<Peak> peaks_;
  Eigen::VectorXd z_;
  double height_ = 0;
  Shape shape_;
  bool settled_ = false;
};

// A vector with one coordinate taken out, or put in.
Eigen::VectorXd Without(const Eigen::VectorXd& z, Eigen::Index coordinate);
Eigen::VectorXd With(const Eigen::VectorXd& others, Eigen::Index coordinate,
                     double value);

}  // namespace localmass::core

#endif  // CORE_SAMPLING_CLIMBER_H_
