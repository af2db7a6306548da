#include <algorithm>
#include <cmath>
#include <optional>

#include "core/family/family.h"
#include "core/family/symmetric_law.h"

namespace localmass::core {
namespace {

class LaplaceLaw final : public SymmetricLaw {
 public:
  LaplaceLaw(double loc, double scale)
      : SymmetricLaw(loc, scale, Landmark::kCorner) {}

  double LogDensity(const LinePoint& x) const override {
    return std::max(-Distance(x) - (log_scale() + kLog2), kLogFloor);
  }

  TailShape Tails() const override { return {TailShape::kLight}; }

 private:
  std::optional<double> LogOuterTail(double z) const override {
    return std::max(-z - kLog2, kLogFloor);
  }
};

}  // namespace

extern const Family kLaplaceFamily = {"laplace",
                                      kCostByClosedForm,
                                      {kLoc, kScale},
                                      AddTwoParameterLaw<LaplaceLaw>};

}  // namespace localmass::core
