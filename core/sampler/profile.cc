#include "core/sampler/profile.h"

#include <algorithm>
#include <cmath>

#include "core/sampler/limits.h"

namespace localmass::core {

namespace {

constexpr int kFineNodes = 6;
constexpr int kCoarseNodes = 4;
// What two interpolations that agree may still miss.
constexpr double kLeastProfileError = 1e-3;
constexpr double kMostProfileError = 0.5;
constexpr double kMostShareBeyond = 0.1;

// Of Student's t, for a 95% interval.
constexpr double kQuantileOfChains = 2.1314;
static_assert(kChainsInSlice == 16);

LevelCurve NormalisedCurve(const std::vector<double>& places,
                           Eigen::VectorXd levels, int nodes) {
  const auto curve = [&] {
    return LevelCurve(places, {levels.begin(), levels.end()}, nodes);
  };
  const double log_total = curve().LogIntegral(-kInfinity, kInfinity);
  if (std::isfinite(log_total)) levels.array() -= log_total;
  return curve();
}

}  // namespace

SliceProfile::SliceProfile(const std::vector<double>& places,
                           const Eigen::MatrixXd& levels,
                           std::array<double, 2> log_untrusted, double rounding)
    : coarse_(
          NormalisedCurve(places, levels.col(kChainsInSlice), kCoarseNodes)),
      rounding_(rounding) {
  for (const auto& column : levels.colwise())
    curves_.push_back(NormalisedCurve(places, column, kFineNodes));
  const double shift = curve().At(places[0]) - levels(0, kChainsInSlice);
  log_beyond_ = {std::max(log_untrusted[0] + shift,
                          curve().LogIntegral(-kInfinity, places.front())),
                 std::max(log_untrusted[1] + shift,
                          curve().LogIntegral(places.back(), kInfinity))};
}

ProfileReading SliceProfile::Read(
    absl::FunctionRef<double(const LevelCurve&)> quantity) const {
  const double value = quantity(curve());
  if (value == kLogZero) return {.value = value};
  Eigen::ArrayXd without(kChainsInSlice);
  std::transform(curves_.begin(), curves_.end() - 1, without.begin(), quantity);
  const double jackknife = std::sqrt(
      (kChainsInSlice - 1) * (without - without.mean()).square().mean());
  if (std::isnan(jackknife)) return {value, kInfinity, false};
  const double error = kQuantileOfChains * jackknife +
                       std::abs(value - quantity(coarse_)) +
                       kLeastProfileError + rounding_;
  return {value, error, error < kMostProfileError};
}

double SliceProfile::LogMassBeyond(double lower, double upper) const {
  double sum = kLogZero;
  for (const Side side : {Side::kBelow, Side::kAbove}) {
    const bool is_below = side == Side::kBelow;
    const double from = is_below ? -kInfinity : curve().End(side);
    const double to = is_below ? curve().End(side) : kInfinity;
    const double log_share =
        curve().LogIntegral(std::max(lower, from), std::min(upper, to)) -
        curve().LogIntegral(from, to);
    sum = LogAddExp(sum, log_beyond_[is_below ? 0 : 1] + log_share);
  }
  return sum;
}

// All that is extrapolated counts as error, in the quantity and in the total.
ProfileReading SliceProfile::WithShareBeyond(ProfileReading reading,
                                             double log_beyond) const {
  if (reading.value == kLogZero) return reading;
  const double share = std::exp(log_beyond - reading.value);
  reading.error += share + std::exp(LogShareBeyond());
  reading.is_determined &= share < kMostShareBeyond;
  return reading;
}

ProfileReading SliceProfile::LogMass(double lower, double upper) const {
  return WithShareBeyond(Read([&](const LevelCurve& one) {
                           return one.LogIntegral(lower, upper);
                         }),
                         LogMassBeyond(lower, upper));
}

ProfileReading SliceProfile::LogMassOutside(double lower, double upper) const {
  return WithShareBeyond(Read([&](const LevelCurve& one) {
                           return LogAddExp(one.LogIntegral(-kInfinity, lower),
                                            one.LogIntegral(upper, kInfinity));
                         }),
                         LogAddExp(LogMassBeyond(-kInfinity, lower),
                                   LogMassBeyond(upper, kInfinity)));
}

ProfileReading SliceProfile::LogDensity(double place) const {
  ProfileReading reading = WithShareBeyond(
      Read([&](const LevelCurve& one) { return one.At(place); }), kLogZero);
  reading.is_determined &=
      curve().End(Side::kBelow) <= place && place <= curve().End(Side::kAbove);
  return reading;
}

ProfileReading SliceProfile::Slope(double lower, double upper) const {
  return Read([&](const LevelCurve& one) {
    return (one.At(upper) - one.At(lower)) / (upper - lower);
  });
}

double SliceProfile::LogMassAtMost(double lower, double upper) const {
  const double first = curve().End(Side::kBelow);
  const double last = curve().End(Side::kAbove);
  const ProfileReading within =
      LogMass(std::max(lower, first), std::min(upper, last));
  double bound = within.value + within.error;
  // A tail may be heavier than the straight line that continues it.
  constexpr double kLogMargin = 2;
  if (lower < first) bound = LogAddExp(bound, log_beyond_[0] + kLogMargin);
  if (upper > last) bound = LogAddExp(bound, log_beyond_[1] + kLogMargin);
  return std::fmin(bound, 0);
}

}  // namespace localmass::core
