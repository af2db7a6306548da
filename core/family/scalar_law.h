#ifndef CORE_FAMILY_SCALAR_LAW_H_
#define CORE_FAMILY_SCALAR_LAW_H_

#include <cmath>
#include <optional>

#include "core/family/local_scale.h"
#include "core/numerics/line_partition.h"
#include "core/numerics/line_point.h"

namespace localmass::core {

// How a law falls far out, on each side where its support has no end.
struct TailShape {
  enum Kind {
    kNormal,  // The law is exactly a normal one.
    kLight,   // At least exponentially.
    kHeavy,   // More slowly, or in a way that is not known.
  };

  Kind kind = kHeavy;
  // The mass beyond t is like t^-index. Infinite where no such power is known.
  double index = kInfinity;
};

// A probability law on the line that has a density. The density and its
// landmarks are all that the operations need.
class ScalarLaw {
 public:
  virtual ~ScalarLaw() = default;

  // kLogZero outside the support, and only there.
  virtual double LogDensity(const LinePoint& x) const = 0;

  // Every peak, corner, pole and edge of the density.
  virtual void AddLandmarks(Landmarks& landmarks) const = 0;

  // The log mass to one side of x, as a short cut past quadrature. Absent where
  // there is no accurate closed form.
  virtual std::optional<double> LogTail(const Place& /*x*/,
                                        Side /*side*/) const {
    return std::nullopt;
  }

  // The mass between two finite places, where there is a quick form for it that
  // does not cancel.
  virtual std::optional<Scaled> MassBetween(const Place& /*from*/,
                                            const Place& /*to*/) const {
    return std::nullopt;
  }

  // How the mass between x and x +- r vanishes. A law overrides this at its
  // poles.
  virtual LocalScale ScaleAt(double x, Side side) const {
    const double log_density = LogDensity(LinePoint::Beside({x}, side));
    if (log_density == kLogZero) return {};
    return LocalScale::Power(1, log_density);
  }

  // log(this density / the other's), where there is a form that stays accurate
  // as the two laws come together.
  virtual std::optional<LogValue> LogRatioTo(const ScalarLaw& /*other*/,
                                             const LinePoint& /*x*/) const {
    return std::nullopt;
  }

  virtual TailShape Tails() const { return {}; }

  // How many of the law's own widths one relative rounding of x can amount to.
  virtual double RoundingGain() const { return 1; }

  // What LogDensity takes, in the evaluations of the work budget.
  virtual double Cost() const { return 1; }
};

// The rounding error of a log density or a log tail.
inline double RoundingError(double log_value, double gain) {
  const double size = std::abs(log_value);
  return kEpsilon * (2 + 3 * size + 2 * gain * std::sqrt(1 + size));
}

}  // namespace localmass::core

#endif  // CORE_FAMILY_SCALAR_LAW_H_
