#include "core/family/radial.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/numerics/special_functions.h"

namespace localmass::core {
namespace {

class RadialLaw final : public ScalarLaw {
 public:
  RadialLaw(const RadialProfile& profile, double center)
      : profile_(profile),
        center_{center},
        lower_(Place::Sum(center, -profile.max_radius)),
        upper_(Place::Sum(center, profile.max_radius)) {}

  double LogDensity(const LinePoint& x) const override {
    if (Excess(x) >= 0) return kLogZero;
    const double log_distance = x.LogDistance(center_);
    return profile_.LogDensity(profile_.Depth(Excess(x), log_distance),
                               log_distance) -
           kLog2;
  }

  void AddLandmarks(Landmarks& landmarks) const override {
    landmarks.push_back({center_, profile_.max_radius, Landmark::kPole});
    landmarks.push_back({lower_, profile_.RimWidth(), Landmark::kCorner});
    landmarks.push_back({upper_, profile_.RimWidth(), Landmark::kCorner});
  }

  std::optional<double> LogTail(const Place& x, Side side) const override {
    const LinePoint point{.base = x};
    if (x == center_) return -kLog2;
    const double log_within =
        Excess(point) >= 0 ? 0
                           : profile_.LogMassWithin(profile_.Depth(
                                 Excess(point), point.LogDistance(center_)));
    if (Sign(side) * x.Minus(center_) < 0) return Softplus(log_within) - kLog2;
    if (log_within > -1e-290 && Excess(point) < 0) return std::nullopt;
    return LogOneMinusExp(log_within) - kLog2;
  }

  LocalScale ScaleAt(double x, Side side) const override {
    if (x == center_.high) return profile_.ScaleAtCenter().Weighted(-kLog2);
    if (profile_.FadesAtRim() &&
        Place{x} == (side == Side::kAbove ? lower_ : upper_)) {
      return LocalScale::Power(2, std::log(profile_.exponent / 4) -
                                      2 * std::log(profile_.max_radius));
    }
    return ScalarLaw::ScaleAt(x, side);
  }

  double RoundingGain() const override { return profile_.RoundingGain(); }

  TailShape Tails() const override { return {TailShape::kLight}; }

 private:
  // How far x is outside the support; negative inside.
  double Excess(const LinePoint& x) const {
    return std::max(x.Minus(upper_), -x.Minus(lower_));
  }

  RadialProfile profile_;
  Place center_;
  Place lower_;
  Place upper_;
};

}  // namespace

double RadialProfile::LogMassWithin(double depth) const {
  if (log_exponent <= 0) {
    return log_exponent * std::log1p(depth) - exponent * depth;
  }
  // Two terms of one sign, which do not cancel where b is near a.
  return log_exponent * Log1pMinusX(depth) - (exponent - log_exponent) * depth;
}

double RadialProfile::LogDensity(double depth, double log_distance) const {
  const double log_rate =
      std::log((exponent - log_exponent) + exponent * depth) -
      std::log1p(depth);
  // Near the center, the powers of t are joined before they can cancel.
  const double log_rest = depth < 1 ? LogMassWithin(depth) - log_distance
                                    : (1 - exponent) * depth +
                                          log_exponent * std::log1p(depth) -
                                          std::log(max_radius);
  return std::max(log_rate + log_rest, kLogFloor);
}

double RadialProfile::Depth(double excess, double log_distance) const {
  const double share = excess / max_radius;
  if (share > -0.5) return -std::log1p(share);
  // An end of a segment may stand on the center itself.
  return std::min(std::log(max_radius) - log_distance, 1e100);
}

LocalScale RadialProfile::ScaleAtCenter() const {
  return LocalScale::Power(exponent, -exponent * std::log(max_radius),
                           log_exponent);
}

double RadialProfile::RimWidth() const {
  return max_radius / (1 + exponent - log_exponent + std::sqrt(exponent));
}

double RadialProfile::RoundingGain() const {
  return 2 + (1 + std::sqrt(exponent + std::abs(log_exponent))) *
                 std::abs(std::log(max_radius));
}

void AddRadialLaw(const RadialProfile& profile, double center,
                  double log_weight, LineMeasure& line) {
  line.AddLaw<RadialLaw>(log_weight, profile, center);
}

}  // namespace localmass::core
