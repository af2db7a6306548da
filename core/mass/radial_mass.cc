#include "core/mass/radial_mass.h"

#include <algorithm>
#include <cmath>

#include "core/exec/status_macros.h"
#include "core/mass/line_mass.h"
#include "core/numerics/quadrature.h"
#include "core/numerics/special_functions.h"

namespace localmass::core {
namespace {

// The spheres around the law's center that the ball's boundary cuts.
class CutSpheres {
 public:
  CutSpheres(const RadialProfile& profile, int64_t dimension, double distance,
             double radius)
      : profile_(profile),
        rim_{profile.max_radius},
        beta_shape_(static_cast<double>(dimension - 1) / 2),
        distance_(distance),
        near_(Place::Sum(distance, -radius)),
        mirror_(Place::Sum(radius, -distance)),
        far_(Place::Sum(distance, radius)) {}

  // The mass inside the ball or, if not `inside`, outside it.
  absl::StatusOr<Scaled> Mass(bool inside, Work& work) const {
    const Place first = std::max(near_, mirror_);
    const double length = far_.Minus(first);
    const LinePartition partition(
        {{{0}, rim_.high, Landmark::kPole},
         {first, length, Landmark::kPole},
         {far_, length, Landmark::kPole},
         {rim_, profile_.RimWidth(), Landmark::kCorner}});
    Segments segments;
    partition.Cover(first, std::min(far_, rim_), segments);
    LOCALMASS_ASSIGN_OR_RETURN(
        Scaled mass,
        Integrate(
            segments, [&](const LinePoint& t) { return Density(t, inside); },
            10 + std::sqrt(beta_shape_), work));
    // The spheres that are not cut lie wholly on one side.
    if (inside == (mirror_ > near_)) mass += Rounded(LogMassWithin(first));
    if (!inside) mass += Rounded(LogOneMinusExp(LogMassWithin(far_)));
    return mass;
  }

  double LogMassWithin(const Place& place) const {
    if (place >= rim_) return 0;
    if (place <= Place{0}) return kLogZero;
    return profile_.LogMassWithin(
        profile_.Depth(place.Minus(rim_), std::log(place.high)));
  }

  Scaled Rounded(double log_value) const {
    if (log_value == kLogZero) return {};
    return Scaled::FromLog(log_value,
                           RoundingError(log_value, profile_.RoundingGain()));
  }

 private:
  // The sphere of radius t has the share I_x(k, k) inside the ball, with
  // k = (d - 1) / 2 and x = (r^2 - (t - distance)^2) / (4 t distance).
  Scaled Density(const LinePoint& t, bool inside) const {
    const double log_t = t.LogDistance({0});
    if (t.Minus(rim_) >= 0 || log_t == kLogZero) return {};
    const double log_base = 2 * kLog2 + log_t + std::log(distance_);
    const double log_x = t.LogDistance(near_) + t.LogDistance(far_) - log_base;
    const double log_rest = t.LogDistance(mirror_) +
                            t.LogDistance({-far_.high, -far_.low}) - log_base;
    const double log_small = std::min(log_x, log_rest);
    double log_share = LogSymmetricBetaTail(beta_shape_, log_small);
    double error =
        kEpsilon * (4 + 2 * std::abs(log_base) - log_small) *
        (1 + std::min(beta_shape_,
                      std::sqrt(beta_shape_ * (1 - log_share)) - log_share));
    if (inside != (log_x < log_rest)) {
      error = log_share == kLogZero ? 0 : error * std::exp(log_share);
      log_share = LogOneMinusExp(log_share);
    }
    Scaled density =
        Rounded(log_share + profile_.LogDensity(
                                profile_.Depth(t.Minus(rim_), log_t), log_t));
    if (density.value > 0) density.error += error;
    return density;
  }

  RadialProfile profile_;
  Place rim_;
  double beta_shape_;
  double distance_;
  Place near_;
  Place mirror_;
  Place far_;
};

absl::StatusOr<LogMass> MassAt(const RadialProfile& profile, int64_t dimension,
                               double distance, double radius, Work& work) {
  const CutSpheres spheres(profile, dimension, distance, radius);
  if (distance == 0) {
    const double value = spheres.LogMassWithin({radius});
    return LogMass{
        .value = value,
        .error = std::min(spheres.Rounded(value).error,
                          -value * kEpsilon * 4 * profile.RoundingGain())};
  }
  LOCALMASS_ASSIGN_OR_RETURN(const Scaled inside, spheres.Mass(true, work));
  if (inside.Log() < -kLog2) return LogMass::Of(inside);
  LOCALMASS_ASSIGN_OR_RETURN(const Scaled outside, spheres.Mass(false, work));
  return LogMass::OfComplement(outside);
}

}  // namespace

absl::StatusOr<LogMass> RadialMass(const RadialProfile& profile,
                                   int64_t dimension, const Distance& distance,
                                   double radius, Work& work) {
  if (std::isinf(radius)) return LogMass{.value = 0};
  LOCALMASS_ASSIGN_OR_RETURN(
      LogMass mass, MassAt(profile, dimension, distance.value, radius, work));
  if (distance.error == 0) return mass;
  // Near the pole or the rim, the distance's last digit can decide the mass.
  for (const double sign : {-1, 1}) {
    LOCALMASS_ASSIGN_OR_RETURN(
        const LogMass moved,
        MassAt(profile, dimension, distance.value + sign * distance.error,
               radius, work));
    if ((moved.value == kLogZero) != (mass.value == kLogZero)) {
      WarnOfBoundary(work);
    } else if (mass.value != kLogZero) {
      mass.error += std::abs(moved.value - mass.value) / 2;
    }
  }
  return mass;
}

}  // namespace localmass::core
