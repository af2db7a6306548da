#include <algorithm>
#include <cmath>
#include <optional>

#include "core/family/family.h"
#include "core/numerics/special_functions.h"

namespace localmass::core {
namespace {

class BetaLaw final : public ScalarLaw {
 public:
  BetaLaw(double alpha, double beta)
      : alpha_(alpha),
        beta_(beta),
        total_(alpha + beta),
        log_constant_(LogUnitGammaConstant(alpha) + LogUnitGammaConstant(beta) -
                      LogUnitGammaConstant(total_) + std::log(total_ / alpha) +
                      std::log(total_ / beta)) {}

  // A product of two gamma densities, whose linear terms cancel.
  double LogDensity(const LinePoint& x) const override {
    if (x.Minus({0}) <= 0 || x.Minus({1}) >= 0) return kLogZero;
    return Kernel(alpha_, x, {0}) + Kernel(beta_, x, {1}) + log_constant_;
  }

  void AddLandmarks(Landmarks& landmarks) const override {
    landmarks.push_back(
        {{0}, std::max(alpha_, 1.0) / (total_ + 1), Landmark::kPole});
    landmarks.push_back(
        {{1}, std::max(beta_, 1.0) / (total_ + 1), Landmark::kPole});
    if (alpha_ > 1 && beta_ > 1) {
      const Place mean = alpha_ < beta_ ? Place{alpha_ / total_}
                                        : Place::Sum(1, -beta_ / total_);
      landmarks.push_back({mean, std::sqrt(alpha_ * beta_ / total_) / total_});
    }
  }

  std::optional<double> LogTail(const Place& x, Side side) const override {
    const bool below = side == Side::kBelow;
    if (x <= Place{0}) return below ? kLogZero : 0;
    if (x >= Place{1}) return below ? 0 : kLogZero;
    if (x.high <= 0.5) return LogBetaTail(alpha_, beta_, x.high, side);
    return LogBetaTail(beta_, alpha_, -x.Minus({1}),
                       below ? Side::kAbove : Side::kBelow);
  }

  LocalScale ScaleAt(double x, Side side) const override {
    if (x != (side == Side::kAbove ? 0 : 1)) return ScalarLaw::ScaleAt(x, side);
    const double near = x == 0 ? alpha_ : beta_;
    const double far = x == 0 ? beta_ : alpha_;
    // The constant is 1 / (near B(alpha, beta)).
    return LocalScale::Power(
        near, log_constant_ + (near - 1) * std::log1p(far / near) +
                  (far - 1) * std::log1p(near / far) - std::log(near));
  }

  double RoundingGain() const override {
    return 4 + 3 * std::sqrt(std::min(alpha_, beta_));
  }

  TailShape Tails() const override { return {TailShape::kLight}; }

 private:
  double Kernel(double shape, const LinePoint& x, const Place& edge) const {
    const double inverse_mean = total_ / shape;
    return LogUnitGammaKernel(shape, std::abs(x.Minus(edge)) * inverse_mean,
                              x.LogDistance(edge) + std::log(inverse_mean));
  }

  double alpha_;
  double beta_;
  double total_;
  double log_constant_;
};

}  // namespace

extern const Family kBetaFamily = {
    "beta",
    kCostBySeries,
    {{{"alpha", Rule::kShape}, {"beta", Rule::kShape}}},
    AddTwoParameterLaw<BetaLaw>};

}  // namespace localmass::core
