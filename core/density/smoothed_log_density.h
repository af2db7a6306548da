#ifndef CORE_DENSITY_SMOOTHED_LOG_DENSITY_H_
#define CORE_DENSITY_SMOOTHED_LOG_DENSITY_H_

#include "core/density/log_density.h"

namespace localmass::core {

// A smooth stand-in for a log density, whose modes show where the mass lies.
// The ball's boundary becomes a barrier, so that a mode that is pressed against
// it stands off by the depth of the mass, and has the shape of the mass.
class SmoothedLogDensity : public PointwiseLogDensity {
 public:
  explicit SmoothedLogDensity(const LogDensity& exact);

  absl::StatusOr<double> ValueAt(absl::Span<const double> z,
                                 Work& work) const final;
  // Derivatives that are not finite become 0, so that values alone lead there.
  absl::StatusOr<Derivatives> Differentiate(absl::Span<const double> z,
                                            DerivativeOrder order,
                                            Work& work) const final;
  Values Scales() const final { return scales_; }

  // The point that is nearest the center, and a little inside the support.
  virtual Values InnerPoint() const { return Values(dimension()); }
  // Makes the walls that `z` is not well inside steeper. Returns whether there
  // were any.
  virtual bool SteepenWalls(absl::Span<const double> /*z*/) { return false; }
  // Multiplies the barrier of a round ball.
  void SetStiffness(double stiffness) { stiffness_ = stiffness; }

 protected:
  virtual absl::StatusOr<double> ValueWithoutBarrier(absl::Span<const double> z,
                                                     Work& work) const {
    return exact_.ValueAt(z, work);
  }
  virtual absl::StatusOr<Derivatives> DifferentiateWithoutBarrier(
      absl::Span<const double> z, DerivativeOrder order, Work& work) const {
    return order == DerivativeOrder::kSecond
               ? exact_.GradientAndHessian(z, work)
               : exact_.Differentiate(z, order, work);
  }

  const Values scales_;

 private:
  const LogDensity& exact_;
  double stiffness_ = 1;
};

// stiffness * (d + 1) / 2 * log(1 - |z / radius|^2), in d dimensions. At a
// stiffness of 1 the mode's curvature is that of the mass itself, both where
// the density is flat and where it falls steeply into the ball.
double Barrier(absl::Span<const double> z, double radius, double stiffness = 1);
// Adds its derivatives to the coordinates from `first` on.
void AddBarrierDerivatives(absl::Span<const double> z, double radius,
                           size_t first, Derivatives& sum,
                           double stiffness = 1);

}  // namespace localmass::core

#endif  // CORE_DENSITY_SMOOTHED_LOG_DENSITY_H_
