#include "core/mass/distance_profile.h"

#include <algorithm>
#include <cmath>

#include "core/exec/status_macros.h"

namespace localmass::core {
namespace {

constexpr double kTolerance = 1e-10;
constexpr double kShortestStretch = 1e-11;
constexpr size_t kMostStretches = 4000;

}  // namespace

absl::StatusOr<DistanceProfile> DistanceProfile::Of(const MassFunction& masses,
                                                    double from, double to,
                                                    Work& work) {
  DistanceProfile profile;
  LOCALMASS_RETURN_IF_ERROR(profile.Cover(masses, from, to, work));
  return profile;
}

absl::Status DistanceProfile::Cover(const MassFunction& masses, double from,
                                    double to, Work& work) {
  LOCALMASS_RETURN_IF_ERROR(work.Spend(100));
  Stretch stretch{from, to};
  const size_t count = stretch.values.size();
  std::vector<double> radii;
  for (const double node : ChebyshevNodes())
    radii.push_back(std::exp(std::lerp(from, to, (1 + node) / 2)));
  radii.insert(radii.end(), {std::exp(from), std::exp(to)});
  LOCALMASS_ASSIGN_OR_RETURN(const LogMasses logs, masses(radii));
  const double low = logs[count].value;
  const double high = logs[count + 1].value;
  double noise = 0;
  for (size_t i = 0; i < count; ++i) {
    stretch.values[i] = logs[i].value;
    noise = std::max(noise, logs[i].error);
  }
  // A jump may hide between an end and the nearest node.
  const double miss =
      std::max({TruncationError(stretch.values),
                std::abs(Interpolate(stretch.values, -1) - low),
                std::abs(Interpolate(stretch.values, 1) - high)});
  noise +=
      8 * kEpsilon * (-low + (1 + std::abs(to)) * (high - low) / (to - from));
  const bool fits = std::isfinite(low) &&
                    miss <= kTolerance + 8 * std::min(noise, 1e-6 * (1 - high));
  stretch.constant = low == high || (!fits && to - from < kShortestStretch);
  if (!stretch.constant && !fits && stretches_.size() < kMostStretches) {
    LOCALMASS_RETURN_IF_ERROR(Cover(masses, from, (from + to) / 2, work));
    return Cover(masses, (from + to) / 2, to, work);
  }
  if (high == kLogZero) log_first_radius_ = to;
  if (stretch.constant || !std::isfinite(miss)) {
    stretch.error = stretch.constant ? logs[count + 1].error : kInfinity;
    stretch.constant = true;
    stretch.values[0] = high;
  } else {
    stretch.error = miss + noise;
  }
  stretches_.push_back(stretch);
  return absl::OkStatus();
}

const DistanceProfile::Stretch& DistanceProfile::StretchAt(
    double log_radius) const {
  return *std::ranges::lower_bound(stretches_.begin(), stretches_.end() - 1,
                                   log_radius, {}, &Stretch::to);
}

double DistanceProfile::At(double log_radius) const {
  const auto& [from, to, values, constant, error] = StretchAt(log_radius);
  if (constant) return values[0];
  return Interpolate(
      values, std::clamp(2 * (log_radius - from) / (to - from) - 1, -1.0, 1.0));
}

double DistanceProfile::NextSeam(double log_radius) const {
  const auto next =
      std::ranges::upper_bound(stretches_, log_radius, {}, &Stretch::to);
  return next == stretches_.end() ? kInfinity : next->to;
}

double DistanceProfile::ErrorNear(double log_radius) const {
  return std::max(StretchAt(log_radius).error, StretchAt(log_radius - 1).error);
}

}  // namespace localmass::core
