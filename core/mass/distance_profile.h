#ifndef CORE_MASS_DISTANCE_PROFILE_H_
#define CORE_MASS_DISTANCE_PROFILE_H_

#include <functional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/exec/work.h"
#include "core/mass/log_mass.h"
#include "core/numerics/chebyshev.h"

namespace localmass::core {

// The masses of one measure's balls around one center, at any radii.
using MassFunction =
    std::function<absl::StatusOr<LogMasses>(absl::Span<const double>)>;

// Log mass as a function of log radius, in polynomial pieces that close in on
// every jump and kink.
class DistanceProfile {
 public:
  static absl::StatusOr<DistanceProfile> Of(const MassFunction& masses,
                                            double from, double to, Work& work);

  double At(double log_radius) const;
  // The next log radius above this one at which it may jump or bend sharply.
  double NextSeam(double log_radius) const;
  // No smaller ball has mass.
  double log_first_radius() const { return log_first_radius_; }
  // Of the logarithm, around this radius and a little below.
  double ErrorNear(double log_radius) const;

 private:
  struct Stretch {
    double from = 0;
    double to = 0;
    ChebyshevValues values = {};
    bool constant = false;
    double error = 0;
  };

  absl::Status Cover(const MassFunction& masses, double from, double to,
                     Work& work);
  const Stretch& StretchAt(double log_radius) const;

  std::vector<Stretch> stretches_;
  double log_first_radius_ = kLogZero;
};

}  // namespace localmass::core

#endif  // CORE_MASS_DISTANCE_PROFILE_H_
