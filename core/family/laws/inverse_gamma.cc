#include <algorithm>
#include <cmath>
#include <optional>

#include "core/family/family.h"
#include "core/numerics/special_functions.h"

namespace localmass::core {
namespace {

// 1 + factor(1) (1 + factor(2) (1 + ...)), for factors of at most 1/2 in size.
template <typename Factor>
double SeriesOf(Factor factor) {
  double sum = 1;
  double term = 1;
  for (int n = 1; std::abs(term) > kEpsilon / 4; ++n) {
    term *= factor(n);
    sum += term;
  }
  return sum;
}

// y = scale / x has a gamma law of rate 1.
class InverseGammaLaw final : public ScalarLaw {
 public:
  InverseGammaLaw(double shape, double scale)
      : shape_(shape),
        scale_(scale),
        log_constant_(LogUnitGammaConstant(shape)) {}

  double LogDensity(const LinePoint& x) const override {
    if (x.Minus({0}) <= 0) return kLogZero;
    const double front = LogFront(x);
    return front == kLogFloor ? front : front - x.LogDistance({0});
  }

  void AddLandmarks(Landmarks& landmarks) const override {
    const double mode = scale_ / (shape_ + 1);
    landmarks.push_back({{0}, mode, Landmark::kPole});
    landmarks.push_back({{mode}, mode / std::sqrt(shape_ + 1)});
  }

  std::optional<double> LogTail(const Place& x, Side side) const override {
    const bool below = side == Side::kBelow;
    if (x <= Place{0}) return below ? kLogZero : 0;
    const double y = scale_ / x.high;
    if (const std::optional<double> tail =
            LogGammaTail(shape_, y, below ? Side::kAbove : Side::kBelow)) {
      return tail;
    }
    const std::optional<double> far = LogFarTail(x, y);
    if (!far || below == (y > shape_ + 1)) return far;
    if (*far > -kLog2) return std::nullopt;
    return LogOneMinusExp(*far);
  }

  LocalScale ScaleAt(double x, Side side) const override {
    if (x != 0 || side == Side::kBelow) return ScalarLaw::ScaleAt(x, side);
    return {.kind = LocalScale::kSuperPolynomial};
  }

  double RoundingGain() const override {
    return 2 + 2 * std::sqrt(shape_) + std::abs(log_constant_) +
           std::abs(std::log(scale_));
  }

  TailShape Tails() const override { return {.index = shape_}; }

 private:
  // log(y^shape e^-y / Gamma(shape))
  double LogFront(const LinePoint& x) const {
    const double value = x.Minus({0});
    double y = scale_ / value;
    const double ratio = y / shape_;
    if (value > 1e-290 && ratio > 0.5 && ratio < 2)
      return shape_ * Log1pMinusX(ratio - 1) + log_constant_;
    double log_ratio = std::log(ratio);
    if (!(value > 1e-290 && y > 1e-290 && ratio > 1e-290 && ratio < 1e290)) {
      const double log_y = std::log(scale_) - x.LogDistance({0});
      log_ratio = log_y - std::log(shape_);
      if (value < LinePoint::kShortStep && x.step != 0) y = std::exp(log_y);
    }
    if (y > -kLogFloor) return kLogFloor;
    return shape_ * log_ratio - (y - shape_) + log_constant_;
  }

  // The mass on the side of x that lies away from the mode, by the series of
  // the incomplete gamma functions (DLMF 8.11.2 and 8.7.1). Absent near the
  // mode.
  std::optional<double> LogFarTail(const Place& x, double y) const {
    const double front = LogFront({.base = x});
    if (front == kLogFloor) return front;
    if (y > 2 * shape_ + 120) {
      return front +
             std::log(SeriesOf([&](int n) { return (shape_ - n) / y; }) / y);
    }
    if (y > (shape_ + 1) / 2) return std::nullopt;
    return front +
           std::log(SeriesOf([&](int n) { return y / (shape_ + n); }) / shape_);
  }

  double shape_;
  double scale_;
  double log_constant_;
};

absl::Status Check(const Family::Arguments& arguments, size_t coordinate) {
  if (arguments[1] / (arguments[0] + 1) >= 1e-280) return absl::OkStatus();
  return BadValue(ElementName("scale", coordinate), arguments[1],
                  "keep the mode above 1e-280, the limit");
}

}  // namespace

extern const Family kInverseGammaFamily = {
    "inverse_gamma",
    kCostBySeries,
    {{{"shape", Rule::kShape}, {"scale", Rule::kScale}}},
    AddTwoParameterLaw<InverseGammaLaw>,
    Check};

}  // namespace localmass::core
