#ifndef CORE_AUDIT_REGION_H_
#define CORE_AUDIT_REGION_H_

#include <cmath>
#include <optional>

#include "core/draws/share.h"
#include "core/mass/log_mass.h"

namespace localmass::core {

// A region counts if it holds this much of the pooled mass, however little of
// it is missing.
inline constexpr double kPooledMassThatCounts = 0.05;
// The ball of an atom, which holds nothing else.
inline constexpr double kAtomRadius = 1e-300;

// The x with lower <= x < upper.
struct Interval {
  bool Holds(double x) const { return lower <= x && x < upper; }

  double lower = 0;
  double upper = 0;
};

// An open ball on the line.
struct LineBall {
  Interval AsInterval() const {
    return {center - radius,
            std::max(center + radius, std::nextafter(center, kInfinity))};
  }

  double center = 0;
  double radius = 0;
};

// What one side of an audit has in one region.
struct SideMass {
  double Value() const { return share ? share->inside : std::exp(known.value); }
  double Log() const { return share ? std::log(share->inside) : known.value; }
  Estimate LogEstimate() const {
    if (share) return share->LogMass();
    const double error = known.value == kLogZero ? 0 : known.error;
    return {known.value, known.value - error,
            std::min(known.value + error, 0.0)};
  }

  std::optional<Share> share;  // For draws.
  LogMass known;               // Otherwise.
};

}  // namespace localmass::core

#endif  // CORE_AUDIT_REGION_H_
