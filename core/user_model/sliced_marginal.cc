#include "core/user_model/sliced_marginal.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/strings/str_format.h"
#include "core/index/regimes.h"
#include "core/measure/node.h"
#include "core/user_model/roundest.h"
#include "core/user_model/sliced_law.h"

namespace localmass::core {

namespace {

// In the logarithm of the distance from the median.
constexpr double kLeastDepthForExponent = 4;
constexpr double kMostRelativeErrorOfExponent = 0.25;
// With more, a factor of log r may hide in the exponent.
constexpr double kMostErrorOfExactExponent = 0.015;

}  // namespace

BallMass SlicedMarginal::MassIn(double center, double radius) const {
  const double lower = link_.ToLine(center, -radius);
  const double upper = link_.ToLine(center, radius);
  const double middle = link_.ToLine(center);
  ProfileReading reading;
  if (upper - lower < 1e-6 * profile_.curve().SpacingAt(middle) &&
      std::isfinite(middle)) {
    // The ends may be one double.
    reading = profile_.LogDensity(middle);
    reading.value += kLog2 + std::log(radius) - link_.LogJacobian(middle);
  } else {
    reading = profile_.LogMass(lower, upper);
  }
  BallMass ball{.radius = radius};
  if (reading.value > -kLog2) {
    const ProfileReading outside = profile_.LogMassOutside(lower, upper);
    const auto rest = [](double log) {
      return LogOneMinusExp(std::min(log, 0.0));
    };
    const double most = LogAddExp(profile_.LogMassAtMost(-kInfinity, lower),
                                  profile_.LogMassAtMost(upper, kInfinity));
    ball.log_mass =
        outside.is_determined
            ? Estimate{rest(outside.value), rest(outside.value + outside.error),
                       rest(outside.value - outside.error)}
            : Estimate{rest(outside.value), rest(std::max(most, outside.value)),
                       0};
    ball.undetermined = !reading.is_determined;
  } else if (reading.is_determined) {
    ball.log_mass = {reading.value, reading.value - reading.error,
                     std::min(reading.value + reading.error, 0.0)};
  } else {
    const double most = profile_.LogMassAtMost(lower, upper);
    ball.log_mass = {reading.value, kLogZero, most > reading.value ? most : 0};
    ball.undetermined = true;
  }
  return ball;
}

std::optional<Side> SlicedMarginal::BoundAt(double center) const {
  if (center == link_.lower) return Side::kBelow;
  if (center == link_.upper) return Side::kAbove;
  return std::nullopt;
}

MassIndex SlicedMarginal::IndexAtBound(Side side) const {
  MassIndex index{.basis = Basis::kNumerical, .dimension = 1};
  const double depth = profile_.curve().End(side) - median_place_;
  // The exponent in each of the last three fifths of the way to the last slice.
  std::array<ProfileReading, 3> local;
  for (size_t k = 0; k < local.size(); ++k) {
    const double from = median_place_ + depth * static_cast<double>(k + 2) / 5;
    local[k] = profile_.Slope(from, from + depth / 5);
    local[k].value *= -Sign(side);
  }
  index.derivation.push_back(
      absl::StrFormat("The point is a bound. Towards it the local exponents "
                      "are %.4g, %.4g and %.4g, as far as a radius of %.2g.",
                      local[0].value, local[1].value, local[2].value,
                      std::abs(link_.FromLine(profile_.curve().End(side)) -
                               link_.Bound(side))));
  const double exponent = local[2].value;
  const double drift = exponent - local[1].value;
  const double earlier_drift = local[1].value - local[0].value;
  // A factor of log r leaves the exponent about four more such drifts to go.
  const double error = local[2].error + 4 * std::abs(drift);
  const bool is_deep = std::abs(depth) > kLeastDepthForExponent;
  if (is_deep && error < kMostRelativeErrorOfExponent * exponent) {
    ConcludePowerLaw({exponent, exponent - error, exponent + error},
                     std::nullopt, index);
  } else if (drift > 0.1 * exponent + 3 * local[2].error &&
             drift > (is_deep ? 0.9 : 1.2) * earlier_drift &&
             earlier_drift > 0) {
    index.derivation.emplace_back("They rise without slowing.");
    ConcludeDegenerate(Regime::kSuperPolynomial, index);
  } else {
    index.derivation.emplace_back("They have not settled.");
  }
  return index;
}

MassIndex SlicedMarginal::IndexAt(double center) const {
  if (const std::optional<Side> side = BoundAt(center))
    return IndexAtBound(*side);
  MassIndex index{.basis = Basis::kNumerical, .dimension = 1};
  const double place = link_.ToLine(center);
  if (std::isinf(place)) {
    index.basis = Basis::kDerived;
    index.derivation.emplace_back(
        "The point is outside the parameter's bounds.");
    ConcludeDegenerate(Regime::kHole, index);
    return index;
  }
  const ProfileReading density = profile_.LogDensity(place);
  if (!density.is_determined) {
    index.derivation.emplace_back(
        "The slices do not give the density at the point.");
    return index;
  }
  index.derivation.push_back(
      absl::StrFormat("The density is continuous at the point, as far as the "
                      "slices show, and its logarithm is %.6g, to within %.2g.",
                      density.value - link_.LogJacobian(place), density.error));
  ConcludePowerLaw(Exactly(1), Exactly(0), index);
  return index;
}

SlicedMarginal::Tabulated SlicedMarginal::TabulateAround(
    double center, double log_error) const {
  LevelCurve curve = profile_.curve();
  const MassIndex index = IndexAt(center);
  const std::optional<Side> side = BoundAt(center);
  std::optional<double> limit_error;
  std::optional<double> thin;
  if (index.regime == Regime::kSuperPolynomial) thin = center;
  if (index.regime == Regime::kSuperPolynomial ||
      index.regime == Regime::kHole) {
    limit_error = 0;
  } else if (index.exponent && !side) {
    limit_error = profile_.LogDensity(link_.ToLine(center)).error;
  } else if (index.exponent) {
    const double error = index.exponent->upper - index.exponent->value;
    if (error <
        kMostErrorOfExactExponent * std::max(index.exponent->value, 1.0)) {
      curve.SetDecay(*side, RoundestWithin(index.exponent->value, error));
      limit_error = profile_.LogDensity(curve.End(*side)).error + error;
    }
  }
  LineMeasure law;
  law.AddLaw<SlicedLaw>(0, curve, link_, thin);
  return {MakeMeasure({.dimension = 1, .kind = TabulatedNode{law, log_error}}),
          limit_error};
}

double SlicedMarginal::BulkError() const {
  constexpr double kLogLeastTail = -4.6;
  double error = 0;
  for (const double place : profile_.curve().places()) {
    for (const ProfileReading& tail : {profile_.LogMass(-kInfinity, place),
                                       profile_.LogMass(place, kInfinity)}) {
      if (tail.value > kLogLeastTail) error = std::max(error, tail.error);
    }
  }
  return error;
}

double SlicedMarginal::LastValue(Side side) const {
  const double bound = link_.Bound(side);
  if (std::isfinite(bound) && IndexAtBound(side).regime == Regime::kPowerLaw)
    return bound;
  return link_.FromLine(profile_.curve().End(side));
}

}  // namespace localmass::core
