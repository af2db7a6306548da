#include <cmath>
#include <optional>

#include "core/family/family.h"
#include "core/family/symmetric_law.h"
#include "core/numerics/special_functions.h"

namespace localmass::core {
namespace {

// log sqrt(2 pi^3)
constexpr double kLogNormaliser = kLogSqrt2Pi + kLogPi;

class HorseshoeLaw final : public SymmetricLaw {
 public:
  HorseshoeLaw(double loc, double scale)
      : SymmetricLaw(loc, scale, Landmark::kPole) {}

  double LogDensity(const LinePoint& x) const override {
    return LogScaledExponentialIntegral(2 * LogDistance(x) - kLog2,
                                        Square(Distance(x)) / 2) -
           (kLogNormaliser + log_scale());
  }

  LocalScale ScaleAt(double x, Side side) const override {
    if (x != loc()) return ScalarLaw::ScaleAt(x, side);
    return LocalScale::Power(1, kLog2 - kLogNormaliser - log_scale(), 1);
  }

 private:
  std::optional<double> LogOuterTail(double /*z*/) const override {
    return std::nullopt;
  }
};

}  // namespace

const Family kHorseshoeFamily = {
    "horseshoe", {kLoc, kScale}, AddTwoParameterLaw<HorseshoeLaw>};

}  // namespace localmass::core
