#ifndef CORE_FAMILY_RADIAL_H_
#define CORE_FAMILY_RADIAL_H_

#include "core/family/line_measure.h"

namespace localmass::core {

// The distance t from a radial law's center, which is at most R, and below t
// with probability (t / R)^a (1 + log(R / t))^b.
struct RadialProfile {
  // Given depth = log(R / t) >= 0.
  double LogMassWithin(double depth) const;
  // Given also log t.
  double LogDensity(double depth, double log_distance) const;
  // log(R / t), accurate relative to its own size. `excess` is t - R.
  double Depth(double excess, double log_distance) const;

  LocalScale ScaleAtCenter() const;
  // Whether the density falls to 0 at the rim, which it then does linearly.
  bool FadesAtRim() const { return exponent == log_exponent; }
  // The length over which the density changes at the rim.
  double RimWidth() const;
  double RoundingGain() const;

  friend bool operator==(const RadialProfile&, const RadialProfile&) = default;

  double exponent = 0;      // a
  double log_exponent = 0;  // b
  double max_radius = 1;    // R
};

// Adds the radial law on the line, times a weight.
void AddRadialLaw(const RadialProfile& profile, double center,
                  double log_weight, LineMeasure& line);

}  // namespace localmass::core

#endif  // CORE_FAMILY_RADIAL_H_
