#ifndef CORE_MASS_LINE_MASS_H_
#define CORE_MASS_LINE_MASS_H_

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/exec/work.h"
#include "core/family/line_measure.h"
#include "core/mass/log_mass.h"

namespace localmass::core {

// Roughly what LineMass costs for each law, before any quadrature.
inline constexpr double kCostOfLineMass = 10;

// The mass of the open interval (center - radius, center + radius).
absl::StatusOr<LogMass> LineMass(const LineMeasure& line, double center,
                                 double radius, Work& work);

// The same for each radius, with one pass over the atoms for them all.
absl::StatusOr<LogMasses> LineMasses(const LineMeasure& line, double center,
                                     absl::Span<const double> radii,
                                     Work& work);

// The mass between two places, less that of the atoms. Either may be infinite.
absl::StatusOr<LogMass> MassOfDensities(const LineMeasure& line,
                                        const Place& from, const Place& to,
                                        Work& work);

// Whether `location` is in that interval, by exact arithmetic.
inline bool IsWithin(double location, double center, double radius) {
  return Place::Sum(center, -radius) < Place{location} &&
         Place{location} < Place::Sum(center, radius);
}

// Says that rounding decided whether a ball holds a lump of mass.
void WarnOfBoundary(Work& work);

}  // namespace localmass::core

#endif  // CORE_MASS_LINE_MASS_H_
