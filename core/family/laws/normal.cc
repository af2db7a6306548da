#include <algorithm>
#include <cmath>
#include <optional>

#include "core/family/family.h"
#include "core/family/symmetric_law.h"
#include "core/numerics/special_functions.h"

namespace localmass::core {
namespace {

class NormalLaw final : public SymmetricLaw {
 public:
  NormalLaw(double loc, double scale)
      : SymmetricLaw(loc, scale, Landmark::kPeak) {}

  double LogDensity(const LinePoint& x) const override {
    return std::max(-Square(Distance(x)) / 2 - (log_scale() + kLogSqrt2Pi),
                    kLogFloor);
  }

  std::optional<Scaled> MassBetween(const Place& from,
                                    const Place& to) const override {
    const double low = from.Minus({loc()}) / scale();
    const double high = to.Minus({loc()}) / scale();
    const double length = to.Minus(from);
    double log_mass = 0;
    if (length / scale() * (1 + std::abs(low)) < kEpsilon) {
      log_mass = std::log(length) + LogDensity({.base = from});
    } else if (std::max(low, -high) < 30) {
      log_mass = std::log(NormalMassBetween(low, high, length / scale()));
    } else {
      return std::nullopt;
    }
    return Scaled::FromLog(log_mass, 16 * RoundingError(log_mass, 1));
  }

  std::optional<LogValue> LogRatioTo(const ScalarLaw& other,
                                     const LinePoint& x) const override {
    const auto* base = dynamic_cast<const NormalLaw*>(&other);
    if (base == nullptr) return std::nullopt;
    const double growth = (scale() - base->scale()) / base->scale();
    const double z = x.Minus({loc()}) / scale();
    const double shift = (loc() - base->loc()) / base->scale();
    // The other law's z, less this one's.
    const double gap = z * growth + shift;
    const double gap_size = std::abs(z * growth) + std::abs(shift);
    const double size = gap_size * (std::abs(z) + gap_size) + std::abs(growth);
    if (std::abs(growth) > 0.5 || !(size < 1e300)) return std::nullopt;
    return LogValue{gap * (z + gap / 2) - std::log1p(growth),
                    4 * kEpsilon * size};
  }

  TailShape Tails() const override { return {TailShape::kNormal}; }

 private:
  std::optional<double> LogOuterTail(double z) const override {
    return LogNormalTail(z);
  }
};

}  // namespace

extern const Family kNormalFamily = {
    "normal", kCostByClosedForm, {kLoc, kScale}, AddTwoParameterLaw<NormalLaw>};

}  // namespace localmass::core
