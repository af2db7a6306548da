#include <array>
#include <cmath>
#include <numbers>
#include <optional>

#include "core/family/family.h"
#include "core/family/symmetric_law.h"
#include "core/numerics/special_functions.h"

namespace localmass::core {
namespace {

// log sqrt(2 pi^3)
constexpr double kLogNormaliser = kLogSqrt2Pi + kLogPi;

// P(0 < Z < z) for 0 < z <= 1. With u = z^2 / 2, the density is in proportion
// to the sum of u^k (digamma(k + 1) - log u) / k!, which is integrated term by
// term.
double MassNearPole(double z) {
  const double u = z * z / 2;
  double digamma_less_log = kLog2 - std::numbers::egamma - 2 * std::log(z);
  double power = z;
  double sum = 0;
  for (int k = 0; k < 16; ++k) {
    const double share = 1.0 / (2 * k + 1);
    sum += power * share * (digamma_less_log + 2 * share);
    power *= u / (k + 1);
    digamma_less_log += 1.0 / (k + 1);
  }
  return sum * std::exp(-kLogNormaliser);
}

// z P(Z > z) for z >= 1. Z is a normal times a half-Cauchy, so this is the
// integral over y > 0 of (2 / pi) P(N > y) / (1 + (y / z)^2). With y = exp(t -
// exp(-t)) both ends fall double exponentially, and the trapezoid rule is exact
// to rounding.
double ScaledFarTail(double z) {
  struct Node {
    double square;  // y^2
    double weight;
  };
  static const auto nodes = [] {
    constexpr double kStep = 3.0 / 32;
    std::array<Node, 66> list = {};
    double t = -40 * kStep;
    for (Node& node : list) {
      const double y = std::exp(t - std::exp(-t));
      node = {y * y, kStep * y * (1 + std::exp(-t)) *
                         std::erfc(y / std::numbers::sqrt2) / std::numbers::pi};
      t += kStep;
    }
    return list;
  }();
  const double inverse_square = Square(1 / z);
  double sum = 0;
  for (const Node& node : nodes) {
    sum += node.weight / (1 + node.square * inverse_square);
  }
  return sum;
}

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

  TailShape Tails() const override { return {.index = 1}; }

 private:
  std::optional<double> LogOuterTail(double z) const override {
    // An overflowed z still has a tail, which only quadrature can find.
    if (std::isinf(z)) return std::nullopt;
    if (z == 0) return -kLog2;
    return z <= 1 ? std::log(0.5 - MassNearPole(z))
                  : std::log(ScaledFarTail(z)) - std::log(z);
  }
};

}  // namespace

extern const Family kHorseshoeFamily = {"horseshoe",
                                        kCostByQuadrature,
                                        {kLoc, kScale},
                                        AddTwoParameterLaw<HorseshoeLaw>};

}  // namespace localmass::core
