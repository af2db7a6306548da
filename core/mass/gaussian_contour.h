#ifndef CORE_MASS_GAUSSIAN_CONTOUR_H_
#define CORE_MASS_GAUSSIAN_CONTOUR_H_

#include <complex>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/exec/work.h"
#include "core/mass/log_mass.h"
#include "core/prepare/gaussian_spectrum.h"

namespace localmass::core {

// A quadrature rule for means over one ball. Let F(s) be the mean of a function
// under the Gaussian once it is tilted by exp(-s |x|^2 / radius^2). Then the
// function's mean over the ball is the sum of Im(weight * F(node)).
//
// The rule of twice the step, for an error estimate, takes the nodes of even
// index with twice their weights, and the last node, s = 0, as it is.
struct ContourRule {
  double radius = 0;  // Within the support.
  std::vector<std::complex<double>> nodes;
  std::vector<std::complex<double>> weights;
  double relative_error = 0;  // Of the weights.
};

// Euclidean balls of a Gaussian, by inverting the Laplace transform of the
// squared distance along a contour through its saddle point.
class GaussianContour {
 public:
  // With `fine`, masses take twice as long and are right to rounding error, as
  // their differences need.
  explicit GaussianContour(GaussianSpectrum spectrum, bool fine = false);

  absl::StatusOr<LogMasses> Masses(absl::Span<const double> radii,
                                   Work& work) const;

  // Also sets `rule`, unless it is null or the ball has no mass.
  absl::StatusOr<LogMass> Mass(double radius, Work& work,
                               ContourRule* rule = nullptr) const;

  // Runs body(0) ... body(count - 1), each of which calls Mass once.
  absl::Status ForEachRadius(
      size_t count, Work& work,
      absl::FunctionRef<absl::Status(int64_t)> body) const;

 private:
  size_t axes_;
  bool fine_;
  GaussianSpectrum spectrum_;  // Padded for the kernels.
};

}  // namespace localmass::core

#endif  // CORE_MASS_GAUSSIAN_CONTOUR_H_
