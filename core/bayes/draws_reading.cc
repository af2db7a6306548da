#include "core/bayes/draws_reading.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "core/exec/status_macros.h"
#include "core/mass/line_mass.h"
#include "core/measure/node.h"
#include "core/sample/sample.h"

namespace localmass::core {
namespace {

// Whether the density has a corner, an edge, a zero or a pole at the point.
bool IsRoughAt(const LineMeasure& law, double point) {
  Landmarks landmarks;
  law.AddLandmarks(landmarks);
  return std::ranges::any_of(landmarks, [&](const Landmark& mark) {
    return mark.kind != Landmark::kPeak && mark.place == Place{point};
  });
}

// Replaces each draw by the prior's mass between the center and it, with its
// sign. The prior's density is then 1, and that of the draws is the marginal
// likelihood over the evidence, which has none of the prior's roughness.
absl::StatusOr<Measure> InUnitsOfPrior(const DrawsNode& draws,
                                       const LineMeasure& prior, double center,
                                       Work& work) {
  const Sample& given = *draws.sample;
  const int64_t columns = std::ssize(draws.columns);
  Sample sample{.values = {given.values.rows, columns,
                           Values(given.values.rows * columns)},
                .weights = given.weights,
                .chain_ends = given.chain_ends,
                .origin = given.origin,
                .weight_tail = given.weight_tail,
                .moves = given.moves,
                .interleaved = given.interleaved,
                .chain_copies = given.chain_copies,
                .multiplicities = given.multiplicities};
  LOCALMASS_RETURN_IF_ERROR(work.ForEach(
      std::ssize(sample.values.values), kCostOfLineMass,
      [&](int64_t i) -> absl::Status {
        const double x = given.Row(i / columns)[draws.columns[i % columns]];
        if (x == center) return absl::OkStatus();
        LOCALMASS_ASSIGN_OR_RETURN(
            const LogMass mass, MassOfDensities(prior, {std::min(x, center)},
                                                {std::max(x, center)}, work));
        sample.values.values[i] =
            std::copysign(std::exp(mass.value), x - center);
        return absl::OkStatus();
      }));
  const Measure mapped = MeasureOf(std::move(sample));
  return draws.pooled ? Pooled(mapped, work.context()) : mapped;
}

absl::StatusOr<NullReading> ReadingOfWeight(absl::StatusOr<NullWeight> weight) {
  if (!weight.ok()) return weight.status();
  return NullReading{.weight = *std::move(weight), .is_from_draws = true};
}

// An atom that no draw has visited would break a bound that assumes one mode.
absl::StatusOr<NullReading> ReadByCounts(const Measure& draws,
                                         const NullHypothesis& null,
                                         Work& work) {
  LOCALMASS_ASSIGN_OR_RETURN(NullReading reading,
                             ReadingOfWeight(CountedOddsOfDraws(
                                 draws, null.center, null.radius, work)));
  if (null.IsPoint() && !reading.IsUnknown() &&
      reading.weight.log_lower == kLogZero) {
    reading.weight.reason +=
        " The bound holds only if the sampler can land exactly on the null.";
  }
  return reading;
}

absl::StatusOr<NullReading> ReadAtRoughPoint(const Measure& draws,
                                             double center,
                                             const NullReading& prior,
                                             Work& work) {
  NullReading::Sides sides = *prior.sides;
  const LocalScale total = AddScales(sides[0], sides[1]);
  const int order = CompareScales(total, LocalScale::Power(1, 0));
  if (order < 0) {
    return NullReading::Unknown(
        "The prior's density is 0 at the null, so too few draws come near it. "
        "Test an interval, or give the model.");
  }
  NullReading reading;
  if (order == 0 && (sides[0].IsHole() || sides[1].IsHole())) {
    // At an edge the draws give the density from inside.
    LOCALMASS_ASSIGN_OR_RETURN(
        reading, ReadingOfWeight(NullWeightOfDraws(draws, center, 0, work)));
    for (LocalScale& side : sides) {
      if (!side.IsHole()) side.log_constant = 0;
    }
  } else {
    LOCALMASS_ASSIGN_OR_RETURN(
        const Measure mapped,
        InUnitsOfPrior(*As<DrawsNode>(WithoutCopies(draws)), *prior.law, center,
                       work));
    LOCALMASS_ASSIGN_OR_RETURN(
        reading, ReadingOfWeight(NullWeightOfDraws(mapped, 0, 0, work)));
  }
  if (!reading.IsOdds()) reading.sides = sides;
  return reading;
}

}  // namespace

absl::StatusOr<NullReading> ReadDraws(const Measure& draws,
                                      const NullHypothesis& null,
                                      const NullReading* prior, Work& work) {
  const LineMeasure* law = prior && prior->law ? &*prior->law : nullptr;
  if (prior && prior->IsOdds() &&
      (null.IsPoint() || (law && !law->atoms().empty()))) {
    return ReadByCounts(draws, null, work);
  }
  if (law && prior->sides && IsRoughAt(*law, null.center))
    return ReadAtRoughPoint(draws, null.center, *prior, work);
  return ReadingOfWeight(
      NullWeightOfDraws(draws, null.center, null.radius, work));
}

}  // namespace localmass::core
