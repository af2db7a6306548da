#ifndef CORE_MASS_GAUSSIAN_CONTOUR_H_
#define CORE_MASS_GAUSSIAN_CONTOUR_H_

#include <complex>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/exec/work.h"
#include "core/mass/laplace_transform.h"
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

struct RadiusInSupport {
  double value = 0;
  double relative_error = 0;
};

// Of the ball's cut through a support that is `gap` from its center. Absent
// where they do not meet.
std::optional<RadiusInSupport> RadiusWithinSupport(double radius,
                                                   const Distance& gap,
                                                   Work& work);

// A ball's mass, by inverting the transform along a contour through its saddle
// point. `fine` and `rule` are as for GaussianContour.
absl::StatusOr<LogMass> InvertTransform(LaplaceTransform& transform,
                                        double rank, double radius_error,
                                        bool fine, Work& work,
                                        ContourRule* rule = nullptr);

absl::Status TooFarFromGaussian();

// Euclidean balls of a Gaussian whose axes are known.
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
