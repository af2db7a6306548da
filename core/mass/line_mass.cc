#include "core/mass/line_mass.h"

#include <cmath>
#include <initializer_list>
#include <optional>
#include <utility>

#include "core/exec/status_macros.h"
#include "core/numerics/quadrature.h"

namespace localmass::core {
namespace {

// A difference of two tails is used if it keeps this share of the larger.
constexpr double kLeastShareKept = 0.05;
// The special functions behind the tails are good to some tens of roundings.
constexpr double kTailRoundings = 16;

Scaled TailOf(double log_tail, const ScalarLaw& law) {
  if (log_tail == kLogZero) return {};
  return Scaled::FromLog(
      log_tail, kTailRoundings * RoundingError(log_tail, law.RoundingGain()));
}

// The mass between two places as the difference of their tails on `side`, where
// that does not cancel.
std::optional<Scaled> TailDifference(const ScalarLaw& law, const Place& inner,
                                     double log_outer_tail, Side side) {
  if (std::isinf(inner.high)) return std::nullopt;
  const std::optional<double> log_inner_tail = law.LogTail(inner, side);
  if (!log_inner_tail) return std::nullopt;
  if (*log_inner_tail == kLogZero) return Scaled{};
  const double lost = std::exp(log_outer_tail - *log_inner_tail);
  if (1 - lost < kLeastShareKept) return std::nullopt;
  Scaled difference = TailOf(*log_inner_tail, law);
  difference.value = 1 - lost;
  difference.error *= 1 + lost;
  return difference;
}

absl::StatusOr<Scaled> IntegrateDensity(
    const ScalarLaw& law,
    std::initializer_list<std::pair<Place, Place>> intervals, Work& work) {
  Landmarks landmarks;
  law.AddLandmarks(landmarks);
  const LinePartition partition(std::move(landmarks));
  Segments segments;
  for (const auto& [from, to] : intervals) partition.Cover(from, to, segments);
  const double gain = law.RoundingGain();
  return Integrate(
      segments,
      [&](const LinePoint& x) {
        const double log_density = law.LogDensity(x);
        if (log_density == kLogZero) return Scaled{};
        return Scaled::FromLog(log_density, RoundingError(log_density, gain));
      },
      1 + law.Cost(), work);
}

absl::StatusOr<LogMass> IntervalMass(const ScalarLaw& law, const Place& from,
                                     const Place& to, Work& work) {
  if (std::isfinite(from.high) && std::isfinite(to.high)) {
    // Past one half, the complement is the accurate one.
    if (const std::optional<Scaled> inside = law.MassBetween(from, to)) {
      const LogMass mass = LogMass::Of(*inside);
      if (mass.value < -kLog2) return mass;
    }
  }
  const std::optional<double> below =
      std::isinf(from.high) ? kLogZero : law.LogTail(from, Side::kBelow);
  const std::optional<double> above =
      std::isinf(to.high) ? kLogZero : law.LogTail(to, Side::kAbove);
  if (below && above) {
    const Scaled outside = TailOf(*below, law) + TailOf(*above, law);
    if (outside.Log() < -kLog2) return LogMass::OfComplement(outside);
    const std::optional<Scaled> inside =
        *below < *above ? TailDifference(law, to, *below, Side::kBelow)
                        : TailDifference(law, from, *above, Side::kAbove);
    if (inside) return LogMass::Of(*inside);
  }
  LOCALMASS_ASSIGN_OR_RETURN(const Scaled inside,
                             IntegrateDensity(law, {{from, to}}, work));
  if (inside.Log() < -kLog2 && inside.RelativeError() < kInfinity) {
    return LogMass::Of(inside);
  }
  LOCALMASS_ASSIGN_OR_RETURN(
      const Scaled outside,
      IntegrateDensity(law, {{{-kInfinity}, from}, {to, {kInfinity}}}, work));
  return outside.RelativeError() < kInfinity ? LogMass::OfComplement(outside)
                                             : LogMass::Of(inside);
}

}  // namespace

void WarnOfBoundary(Work& work) {
  work.Warn("MASS_ON_BOUNDARY",
            "An atom or the edge of a support lies within rounding error of a "
            "ball's boundary, so the last digits of the input decide whether "
            "the ball holds it.");
}

absl::StatusOr<LogMass> MassOfDensities(const LineMeasure& line,
                                        const Place& from, const Place& to,
                                        Work& work) {
  Scaled sum;
  for (const auto& [log_weight, law] : line.parts()) {
    LOCALMASS_RETURN_IF_ERROR(work.Spend(kCostOfLineMass * law->Cost()));
    LOCALMASS_ASSIGN_OR_RETURN(const LogMass mass,
                               IntervalMass(*law, from, to, work));
    sum += mass.AsScaled().TimesExp(log_weight);
  }
  return LogMass::Of(sum);
}

absl::StatusOr<LogMass> LineMass(const LineMeasure& line, double center,
                                 double radius, Work& work) {
  if (std::isinf(radius)) return LogMass{.value = 0};
  const Place from = Place::Sum(center, -radius);
  const Place to = Place::Sum(center, radius);
  if (line.atoms().empty() && line.parts().size() == 1) {
    return IntervalMass(*line.parts()[0].law, from, to, work);
  }
  MixtureSum sum;
  for (const auto& [location, log_mass] : line.atoms()) {
    sum.Add(log_mass,
            {.value = IsWithin(location, center, radius) ? 0 : kLogZero});
    const double miss = std::min(std::abs(from.Minus({location})),
                                 std::abs(to.Minus({location})));
    if (location != center && miss > 0 &&
        miss <= kEpsilon * (std::abs(center) + radius)) {
      WarnOfBoundary(work);
    }
  }
  for (const auto& [log_weight, law] : line.parts()) {
    LOCALMASS_RETURN_IF_ERROR(work.Spend(kCostOfLineMass * law->Cost()));
    LOCALMASS_ASSIGN_OR_RETURN(const LogMass mass,
                               IntervalMass(*law, from, to, work));
    sum.Add(log_weight, mass);
  }
  return sum.Total();
}

}  // namespace localmass::core
