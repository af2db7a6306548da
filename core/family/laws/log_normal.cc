#include <algorithm>
#include <cmath>
#include <optional>

#include "core/family/family.h"
#include "core/numerics/special_functions.h"

namespace localmass::core {
namespace {

class LogNormalLaw final : public ScalarLaw {
 public:
  LogNormalLaw(double loc, double scale)
      : loc_(loc), scale_(scale), log_scale_(std::log(scale)) {}

  double LogDensity(const LinePoint& x) const override {
    if (x.Minus({0}) <= 0) return kLogZero;
    const double log_x = Log(x);
    if (log_x == kLogZero) return kLogFloor;
    return std::max(-Square((log_x - loc_) / scale_) / 2 - log_x -
                        (log_scale_ + kLogSqrt2Pi),
                    kLogFloor);
  }

  void AddLandmarks(Landmarks& landmarks) const override {
    const double median = std::exp(loc_);
    landmarks.push_back({{0}, median, Landmark::kPole});
    landmarks.push_back({{median}, median * std::min(scale_, 1.0)});
  }

  std::optional<double> LogTail(const Place& x, Side side) const override {
    if (x <= Place{0}) return side == Side::kBelow ? kLogZero : 0;
    return LogNormalTail(Sign(side) * (Log({.base = x}) - loc_) / scale_);
  }

  LocalScale ScaleAt(double x, Side side) const override {
    if (x != 0 || side == Side::kBelow) return ScalarLaw::ScaleAt(x, side);
    return {.kind = LocalScale::kSuperPolynomial};
  }

  double RoundingGain() const override { return 1 + std::abs(loc_) / scale_; }

 private:
  // Accurate relative to its own size, next to x = 1 too.
  static double Log(const LinePoint& x) {
    const double excess = x.Minus({1});
    return std::abs(excess) < 0.5 ? std::log1p(excess) : x.LogDistance({0});
  }

  double loc_;
  double scale_;
  double log_scale_;
};

absl::Status Check(const Family::Arguments& arguments, size_t coordinate) {
  if (std::abs(arguments[0]) <= 690) return absl::OkStatus();
  return BadValue(
      ElementName("loc", coordinate), arguments[0],
      "lie within +-690, the limit, as the median is its exponential");
}

}  // namespace

extern const Family kLogNormalFamily = {"log_normal",
                                        kCostByClosedForm,
                                        {{kLoc, {"scale", Rule::kShape, 1.0}}},
                                        AddTwoParameterLaw<LogNormalLaw>,
                                        Check};

}  // namespace localmass::core
