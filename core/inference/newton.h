#ifndef CORE_INFERENCE_NEWTON_H_
#define CORE_INFERENCE_NEWTON_H_

#include <Eigen/Core>
#include <functional>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/density/log_density.h"
#include "core/inference/gaussian_shape.h"

namespace localmass::core {

// Where a search for a maximum ended, and why there.
struct Mode {
  enum Kind {
    kRegular,  // Smooth, and curved in every direction.
    kCorner,   // Some coordinates rest on kinks or jumps of the prior.
    kEdge,     // On a hard wall, or an end of the prior's support.
    kFlat,     // Its Hessian is singular.
    kRunaway,  // The density rises toward a limit that no point attains.
    kCliff,    // Stopped by points that have no density.
    kRough,    // No step gains, as at a formula's kink.
    kPole,     // It closed in on an infinite density.
    kLost,     // It was still rising after every step allowed.
  };

  // Whether `point` is a maximum, to rounding.
  bool IsLocated() const;
  // Laplace's approximation, up to a constant of the dimension.
  double LogMass() const { return log_density + shape.log_determinant; }

  Kind kind = kLost;
  Values point;
  double log_density = kLogZero;
  GaussianShape shape;  // The Gaussian of its curvature.
  double least_eigenvalue = 0;
  std::vector<size_t> culprits;  // The coordinates that its kind is about.
};

// Newton's method with a line search. A step stops at the density's corners. A
// coordinate that is pressed against one crosses it if the density goes on
// rising beyond, and is held there otherwise.
class NewtonsMethod {
 public:
  enum Precision {
    // Goes on until rounding stops it, and tells the kinds of mode apart.
    kExact,
    // Stops within a hundredth of a standard deviation, which is enough to
    // place a proposal. The shape is bounded by the density's scales.
    kRough,
  };

  NewtonsMethod(const LogDensity& density, Values start, Precision precision,
                Work& work);

  // Climbs from where it stands; the density may have changed since the last
  // run. Ends early once `is_enough` says so. Returns false, and does nothing,
  // where there is no mass to start from.
  absl::StatusOr<bool> Run(
      const std::function<bool(const Mode&)>& is_enough = nullptr);
  // After the last exact run: checks that a regular mode is one, and moves it
  // onto the corners that it touches.
  absl::Status Conclude();

  const Mode& mode() const { return mode_; }

 private:
  absl::StatusOr<Mode::Kind> Iterate(
      const std::function<bool(const Mode&)>& is_enough);
  absl::Status DifferentiateAndCrossCorners();
  // Returns what stopped it, where no step gains.
  absl::StatusOr<std::optional<Mode::Kind>> SearchLine(
      const Eigen::VectorXd& step, double decrement);
  absl::StatusOr<bool> LeaveSaddle();
  absl::StatusOr<Mode::Kind> CheckCurvature() const;
  absl::Status RestOnCorners();

  absl::StatusOr<double> ValueAt(const Values& point) const {
    return density_.ValueAt(point, work_);
  }
  // How far rounding may move the present value.
  double Noise() const;
  // The next corner to one side; infinite where there is none.
  double CornerTo(Side side, size_t j) const;
  // The side on which the coordinate touches a corner.
  std::optional<Side> Touching(size_t j) const;
  // Stops short of the corners.
  Values Moved(const Eigen::VectorXd& step) const;
  bool ReachesCorner(const Values& point) const;
  bool IsAtPole() const;

  const LogDensity& density_;
  Work& work_;
  Precision precision_;
  Values scales_;                // Empty for an exact search.
  std::vector<Values> corners_;  // Each coordinate's, rising.
  Mode mode_;
  double jitter_ = 0;  // Seen in values, as where large terms cancel.
  std::vector<bool> held_;
  Derivatives derivatives_;
  // Nearer than this to a pole, the search has fallen into it.
  std::optional<Values> reach_of_poles_;
};

}  // namespace localmass::core

#endif  // CORE_INFERENCE_NEWTON_H_
