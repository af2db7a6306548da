#include <cmath>
#include <optional>

#include "core/family/family.h"
#include "core/family/symmetric_law.h"

namespace localmass::core {
namespace {

class CauchyLaw final : public SymmetricLaw {
 public:
  CauchyLaw(double loc, double scale)
      : SymmetricLaw(loc, scale, Landmark::kPeak) {}

  double LogDensity(const LinePoint& x) const override {
    const double z = Distance(x);
    const double fall = z < 1e100 ? std::log1p(z * z) : 2 * LogDistance(x);
    return -fall - (log_scale() + kLogPi);
  }

  TailShape Tails() const override { return {.index = 1}; }

 private:
  std::optional<double> LogOuterTail(double z) const override {
    if (z > 1e300) return std::nullopt;
    return std::log(std::atan2(1, z)) - kLogPi;
  }
};

}  // namespace

extern const Family kCauchyFamily = {
    "cauchy", kCostByClosedForm, {kLoc, kScale}, AddTwoParameterLaw<CauchyLaw>};

}  // namespace localmass::core
