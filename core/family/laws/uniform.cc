#include <algorithm>
#include <cmath>
#include <optional>

#include "core/family/family.h"

namespace localmass::core {
namespace {

class UniformLaw final : public ScalarLaw {
 public:
  UniformLaw(double lower, double upper)
      : lower_{lower}, upper_{upper}, log_length_(std::log(upper - lower)) {}

  double LogDensity(const LinePoint& x) const override {
    return x.Minus(lower_) > 0 && x.Minus(upper_) < 0 ? -log_length_ : kLogZero;
  }

  void AddLandmarks(Landmarks& landmarks) const override {
    for (const Place& edge : {lower_, upper_}) {
      landmarks.push_back({edge, upper_.Minus(lower_), Landmark::kCorner});
    }
  }

  std::optional<double> LogTail(const Place& x, Side side) const override {
    const double length =
        side == Side::kBelow ? x.Minus(lower_) : upper_.Minus(x);
    if (length <= 0) return kLogZero;
    const double share = length / upper_.Minus(lower_);
    if (share < 1e-300) return std::log(length) - log_length_;
    return std::log(std::min(share, 1.0));
  }

  TailShape Tails() const override { return {TailShape::kLight}; }

 private:
  Place lower_;
  Place upper_;
  double log_length_;
};

}  // namespace

extern const Family kUniformFamily = {"uniform",
                                      kCostByClosedForm,
                                      {{{"lower"}, {"upper"}}},
                                      AddTwoParameterLaw<UniformLaw>,
                                      CheckEnds};

}  // namespace localmass::core
