#include "core/bayes/law_reading.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/exec/status_macros.h"
#include "core/mass/line_mass.h"

namespace localmass::core {
namespace {

// A Gaussian's scale may come from a factorisation, whose error a log density
// repeats in proportion to its size.
constexpr double kLeastErrorOfLaw = 1e-10;

double ErrorOfLog(const LineMeasure& law, double log) {
  if (std::isinf(log)) return 0;
  return kLeastErrorOfLaw * (1 + std::abs(log)) +
         16 * RoundingError(log, law.RoundingGain());
}

// The two masses are summed apart, since either may be tiny.
absl::StatusOr<NullReading> OddsOfLaw(const LineMeasure& law,
                                      const NullHypothesis& null,
                                      double log_error, Work& work) {
  Scaled inside;
  Scaled outside;
  for (const auto& [location, log_mass] : law.atoms())
    (IsInNull(location, null) ? inside : outside) += Scaled::FromLog(log_mass);
  const auto add = [&](Place from, Place to, Scaled& sum) -> absl::Status {
    LOCALMASS_ASSIGN_OR_RETURN(const LogMass mass,
                               MassOfDensities(law, from, to, work));
    sum += mass.AsScaled();
    return absl::OkStatus();
  };
  if (null.IsPoint()) {
    for (const LineMeasure::Part& part : law.parts())
      outside += Scaled::FromLog(part.log_weight);
  } else {
    const Place from = Place::Sum(null.center, -null.radius);
    const Place to = Place::Sum(null.center, null.radius);
    LOCALMASS_RETURN_IF_ERROR(add(from, to, inside));
    LOCALMASS_RETURN_IF_ERROR(add({-kInfinity}, from, outside));
    LOCALMASS_RETURN_IF_ERROR(add(to, {kInfinity}, outside));
  }
  const double log_odds = inside.Log() - outside.Log();
  return NullReading::OfOdds(log_odds,
                             inside.RelativeError() + outside.RelativeError() +
                                 2 * log_error + ErrorOfLog(law, log_odds));
}

}  // namespace

bool IsInNull(double value, const NullHypothesis& null) {
  return null.IsPoint() ? value == null.center
                        : IsWithin(value, null.center, null.radius);
}

absl::StatusOr<NullReading> ReadLaw(LineMeasure law, const NullHypothesis& null,
                                    double log_error, Work& work) {
  LOCALMASS_RETURN_IF_ERROR(
      work.Spend(4 * law.Cost() + static_cast<double>(law.atoms().size())));
  LineMeasure::LocalScales scales;
  if (null.IsPoint()) scales = law.ScalesAt(null.center);
  NullReading reading;
  if (!null.IsPoint() || scales.atom.IsAtom()) {
    LOCALMASS_ASSIGN_OR_RETURN(reading, OddsOfLaw(law, null, log_error, work));
  } else {
    reading = NullReading::OfSides(
        {scales.below, scales.above},
        log_error + ErrorOfLog(law, scales.Total().log_constant));
  }
  reading.law = std::move(law);
  return reading;
}

}  // namespace localmass::core
