#ifndef CORE_MASS_LAPLACE_TRANSFORM_H_
#define CORE_MASS_LAPLACE_TRANSFORM_H_

#include "absl/status/status.h"
#include "core/numerics/contour_kernels.h"

namespace localmass::core {

// The Laplace transform of a Gaussian's squared distance from a ball's center,
// in units of the squared radius. Call the methods in the order in which they
// are declared.
class LaplaceTransform {
 public:
  virtual ~LaplaceTransform() = default;

  virtual AxisSums Scale() = 0;
  virtual TransformSlopes DerivativesAt(double s) = 0;
  // Minus the transform's logarithm at s.
  virtual double TiltTo(double s) = 0;
  // The transform at the nodes around s, over its value at s.
  virtual void Evaluate(const NodeShape& shape, double width,
                        NodeValues& values) = 0;
  // What the transform's own error does to the log mass, with the arguments of
  // GaussianSpectrum's.
  virtual double ErrorOfLogMass(double rank, double fall) = 0;

  // Once this is not OK, the results mean nothing.
  const absl::Status& status() const { return status_; }

 protected:
  absl::Status status_;
};

}  // namespace localmass::core

#endif  // CORE_MASS_LAPLACE_TRANSFORM_H_
