#include <algorithm>
#include <cmath>
#include <optional>

#include "core/family/family.h"
#include "core/numerics/special_functions.h"

namespace localmass::core {
namespace {

class GammaLaw final : public ScalarLaw {
 public:
  GammaLaw(double shape, double rate)
      : shape_(shape),
        rate_(rate),
        log_mean_(std::log(shape) - std::log(rate)),
        log_constant_(LogUnitGammaConstant(shape) - log_mean_) {}

  double LogDensity(const LinePoint& x) const override {
    const double value = x.Minus({0});
    if (value <= 0) return kLogZero;
    const double ratio = value * rate_ / shape_;
    const bool in_range = value > 1e-290 && ratio > 1e-290 && ratio < 1e290;
    const double log_ratio =
        in_range ? std::log(ratio) : x.LogDistance({0}) - log_mean_;
    return LogUnitGammaKernel(shape_, ratio, log_ratio) + log_constant_;
  }

  void AddLandmarks(Landmarks& landmarks) const override {
    landmarks.push_back({{0}, std::max(shape_, 1.0) / rate_, Landmark::kPole});
    if (shape_ > 1) {
      landmarks.push_back({{shape_ / rate_}, std::sqrt(shape_) / rate_});
    }
  }

  std::optional<double> LogTail(const Place& x, Side side) const override {
    if (x <= Place{0}) return side == Side::kBelow ? kLogZero : 0;
    return LogGammaTail(shape_, x.high * rate_, side);
  }

  LocalScale ScaleAt(double x, Side side) const override {
    if (x != 0 || side == Side::kBelow) return ScalarLaw::ScaleAt(x, side);
    return LocalScale::Power(shape_,
                             shape_ * std::log(rate_) - LogGamma(shape_ + 1));
  }

  double RoundingGain() const override { return 2 + 2 * std::sqrt(shape_); }

  TailShape Tails() const override { return {TailShape::kLight}; }

 private:
  double shape_;
  double rate_;
  double log_mean_;
  double log_constant_;
};

absl::Status Check(const Family::Arguments& arguments, size_t coordinate) {
  if (arguments[0] / arguments[1] <= kLargestInput) return absl::OkStatus();
  return BadValue(ElementName("rate", coordinate), arguments[1],
                  "keep the mean below 1e300, the limit");
}

}  // namespace

extern const Family kGammaFamily = {
    "gamma",
    kCostBySeries,
    {{{"shape", Rule::kShape}, {"rate", Rule::kScale}}},
    AddTwoParameterLaw<GammaLaw>,
    Check};

}  // namespace localmass::core
