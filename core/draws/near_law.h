#ifndef CORE_DRAWS_NEAR_LAW_H_
#define CORE_DRAWS_NEAR_LAW_H_

#include <array>
#include <optional>

#include "core/draws/window.h"

namespace localmass::core {

// The law on (0, 1) with a density in proportion to u^(a - 1) exp(b u + c u^2):
// that of the distance from a point, to second order. It is the exponential
// family of a Window's statistics.
struct NearLaw {
  enum Term { kPower, kLinear, kSquare };
  using Matrix3 = std::array<Statistics, 3>;
  // Which of a, b and c a fit may change.
  using Freedom = std::array<bool, 3>;

  // Absent where the parameters are out of the series' reach.
  static std::optional<NearLaw> Of(const Statistics& natural);

  // Maximum likelihood, given the statistics' observed means.
  static std::optional<NearLaw> Fit(const Statistics& observed,
                                    const Freedom& free, double exponent);

  double exponent() const { return -natural[kPower]; }
  double LogLikelihood(const Statistics& observed) const;
  // How the free parameters answer a change in the means.
  Statistics Solve(const Freedom& free, Statistics change) const;
  // The same law within `ratio` times the radius.
  std::optional<NearLaw> Within(double ratio) const;

  Statistics natural = {};  // -a, b and c.
  double log_normaliser = 0;
  Statistics means = {};
  Matrix3 covariance = {};
};

inline double Dot(const Statistics& a, const Statistics& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

}  // namespace localmass::core

#endif  // CORE_DRAWS_NEAR_LAW_H_
