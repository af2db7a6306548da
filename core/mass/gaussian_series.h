#ifndef CORE_MASS_GAUSSIAN_SERIES_H_
#define CORE_MASS_GAUSSIAN_SERIES_H_

#include <array>
#include <cstddef>
#include <optional>

#include "core/mass/log_mass.h"
#include "core/prepare/gaussian_spectrum.h"

namespace localmass::core {

// Euclidean balls of a Gaussian by Ruben's (1962) series, which is quicker than
// the contour where there are few axes and the ball is not much wider than the
// narrowest. Its radii share their coefficients.
class GaussianSeries {
 public:
  // The spectrum must outlive this. `fine` is as for GaussianContour.
  explicit GaussianSeries(const GaussianSpectrum& spectrum, bool fine = false);

  // Absent where the contour is the better way.
  std::optional<LogMass> Mass(double radius);

 private:
  static constexpr size_t kMostAxes = 64;
  static constexpr size_t kMostTerms = 96;

  struct Axis {
    double decay;
    double pull;
    // The coefficients so far, convolved with decay^k once and twice.
    double once;
    double twice;
  };

  void Prepare();
  void AddCoefficient();

  const GaussianSpectrum& spectrum_;
  double cut_;  // Terms that add less than this, relatively, are left out.
  double narrowest_ = kInfinity;
  double widest_radius_ = 0;
  double log_constant_ = 0;
  double energy_ = 0;  // Half the mean's squared standard distance.
  double growth_ = 0;  // A[m] / A[m - 1] is at most 1 + growth_ / m.
  // Of Ruben's coefficients, after his leading 1.
  double first_ = 0;
  double last_ = 1;
  size_t known_ = 0;
  std::array<Axis, kMostAxes> axes_;
  std::array<double, kMostTerms> sums_;  // Of his coefficients up to each.
};

}  // namespace localmass::core

#endif  // CORE_MASS_GAUSSIAN_SERIES_H_
