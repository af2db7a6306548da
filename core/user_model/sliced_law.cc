#include "core/user_model/sliced_law.h"

#include <algorithm>
#include <cmath>

namespace localmass::core {

double SlicedLaw::LogDensity(const LinePoint& x) const {
  double place = link_.IsBounded() ? -link_.shift : x.Minus({link_.shift});
  for (const Side side : {Side::kBelow, Side::kAbove}) {
    const double bound = link_.Bound(side);
    if (std::isinf(bound)) continue;
    if (Sign(side) * x.Minus({bound}) >= 0) return kLogZero;
    place -= Sign(side) * x.LogDistance({bound});
  }
  return std::fmax(curve_.At(place) - link_.LogJacobian(place), kLogFloor);
}

void SlicedLaw::AddLandmarks(Landmarks& landmarks) const {
  for (const double place : curve_.places()) {
    landmarks.push_back(
        {{link_.FromLine(place)},
         curve_.SpacingAt(place) * std::exp(link_.LogJacobian(place)),
         Landmark::kCorner});
  }
  for (const Side side : {Side::kBelow, Side::kAbove}) {
    const double bound = link_.Bound(side);
    if (std::isinf(bound)) continue;
    landmarks.push_back({{bound},
                         std::abs(link_.FromLine(curve_.End(side)) - bound),
                         Landmark::kPole});
  }
}

std::optional<double> SlicedLaw::LogTail(const Place& x, Side side) const {
  const double place = link_.ToLine(x.high, x.low);
  return std::min(side == Side::kBelow ? curve_.LogIntegral(-kInfinity, place)
                                       : curve_.LogIntegral(place, kInfinity),
                  0.0);
}

LocalScale SlicedLaw::ScaleAt(double x, Side side) const {
  const Side outward = side == Side::kAbove ? Side::kBelow : Side::kAbove;
  if (x != link_.Bound(outward)) return ScalarLaw::ScaleAt(x, side);
  if (x == thin_) return {.kind = LocalScale::kSuperPolynomial};
  constexpr double kPastAllSlices = 1e-200;
  const double exponent = curve_.Decay(outward);
  const double place = link_.ToLine(x, Sign(side) * kPastAllSlices);
  return LocalScale::Power(exponent, curve_.At(place) - std::log(exponent) -
                                         exponent * std::log(kPastAllSlices));
}

}  // namespace localmass::core
