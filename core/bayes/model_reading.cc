#include "core/bayes/model_reading.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/bayes/draws_reading.h"
#include "core/bayes/law_reading.h"
#include "core/exec/input_checks.h"
#include "core/exec/status_macros.h"
#include "core/measure/structure.h"

namespace localmass::core {
namespace {

double LogOddsOfMass(double log_mass) {
  return log_mass >= 0 ? kInfinity : log_mass - LogOneMinusExp(log_mass);
}

std::string SlicesFallShort(const StandIn& stand_in) {
  return absl::StrCat(
      "Slices of the model do not settle its weight at the "
      "null: ",
      stand_in.cause, ".");
}

absl::StatusOr<NullReading> ReadSlices(const StandIn& stand_in,
                                       const NullHypothesis& null, Work& work) {
  LOCALMASS_RETURN_IF_ERROR(work.Spend(10'000));
  const auto [measure, limit_error] =
      stand_in.sliced->TabulateAround(null.center);
  LineMeasure law = CoordinateLaw(measure, 0);
  if (null.IsPoint()) {
    if (!limit_error) return NullReading::Unknown(SlicesFallShort(stand_in));
    return ReadLaw(std::move(law), null, *limit_error, work);
  }
  const BallMass ball = stand_in.sliced->MassIn(null.center, null.radius);
  NullWeight odds{.kind = NullWeight::Kind::kOdds,
                  .log_value = LogOddsOfMass(ball.log_mass.value),
                  .log_lower = LogOddsOfMass(ball.log_mass.lower),
                  .log_upper = LogOddsOfMass(ball.log_mass.upper)};
  // Only the model's bounds make a mass exactly 0 or 1.
  const auto [low, high] = law.Hull();
  const double from = null.center - null.radius;
  const double to = null.center + null.radius;
  const bool is_certain =
      to <= low || high <= from || (from <= low && high <= to);
  if (!is_certain &&
      (ball.undetermined || !std::isfinite(odds.log_upper - odds.log_lower))) {
    // A complement below the least double rounds the mass to 1.
    odds.log_lower = std::min(odds.log_lower, -std::log(kSmallestScale));
    if (odds.log_upper == kLogZero) odds.log_upper = kInfinity;
    odds.log_value.reset();
    odds.reason = SlicesFallShort(stand_in);
  }
  return NullReading{.weight = std::move(odds), .law = std::move(law)};
}

// Draws can miss a thin neck with no divergence, but the slices' frames do not.
bool MissesMassAtNull(const StandIn& stand_in, const NullHypothesis& null,
                      const NullReading& reading) {
  if (!stand_in.rough_log_mass) return false;
  if (reading.sides) return true;  // No frame gives a density's ratio there.
  const double radius = null.IsPoint()
                            ? 1e-7 * std::max(std::abs(null.center), 1.0)
                            : null.radius;
  const double log_mass = stand_in.rough_log_mass(null.center, radius);
  const double rough = reading.IsOdds() ? LogOddsOfMass(log_mass)
                                        : log_mass - std::log(2 * radius);
  return rough > reading.weight.log_upper + kLog2;
}

}  // namespace

ModelQuestion QuestionAbout(const NullHypothesis& null) {
  if (null.IsPoint()) return {.balls = {{null.center}}, .needs_limit = true};
  return {.balls = {{null.center}, {null.radius}}};
}

absl::StatusOr<NullReading> ReadStandIn(const StandIn& stand_in,
                                        int64_t coordinate,
                                        const NullHypothesis& null,
                                        const NullReading* prior, Work& work) {
  if (stand_in.is_undetermined) {
    WarnOfUndetermined(stand_in, work);
    return NullReading::Unknown(
        absl::StrCat("The model could not be sampled: ", stand_in.cause, "."));
  }
  if (stand_in.IsSliced()) return ReadSlices(stand_in, null, work);
  LOCALMASS_ASSIGN_OR_RETURN(
      const Measure draws,
      Marginal(*stand_in.draws, {coordinate}, work.context()));
  // A model with a density has no atom for its draws to miss.
  if (prior && prior->IsOdds()) prior = nullptr;
  LOCALMASS_ASSIGN_OR_RETURN(NullReading reading,
                             ReadDraws(draws, null, prior, work));
  if (stand_in.missing_share > 0 || MissesMassAtNull(stand_in, null, reading)) {
    return NullReading::Unknown(
        "The model's chains may have missed a narrow region, which could lie "
        "at the null. Try a non-centred form of the model.");
  }
  return reading;
}

}  // namespace localmass::core
