#include "core/sampling/poles.h"

#include <algorithm>
#include <cmath>

#include "core/exec/status_macros.h"
#include "core/sampling/landscape.h"

namespace localmass::core {
namespace {

// Warns if the mass within rounding of `place` is not negligible.
void CheckResolved(double place, double exponent, double scale, Work& work) {
  const double resolution =
      std::max(kEpsilon * std::abs(place), 1e-140 * scale);
  if (std::pow(resolution / scale, exponent) < 1e-4) return;
  work.Warn(
      "POLE_UNRESOLVED",
      "A pole is so sharp that sampled points cannot come near enough to "
      "find all its mass. The intervals do not allow for what they miss.");
}

void CheckLines(const Section& section, const Values& scales, Work& work) {
  for (size_t j = 0; j < section.dimension(); ++j) {
    const size_t coordinate = section.free()[j];
    const LineMeasure* line = section.term().coordinates[coordinate].line.get();
    Landmarks landmarks;
    if (line) line->AddLandmarks(landmarks);
    for (const auto& [place, width, kind] : landmarks) {
      const double z =
          place.Minus({section.origin()[coordinate]}) / section.unit();
      if (kind != Landmark::kPole || std::abs(z) > section.region().radius)
        continue;
      const LocalScale scale = line->ScalesAt(place.high).Total();
      if (scale.kind == LocalScale::kPowerLog && scale.exponent < 1) {
        CheckResolved(z, scale.exponent, scales[j], work);
      }
    }
  }
}

}  // namespace

absl::StatusOr<std::vector<Pole>> PolesOf(const Section& section, Work& work) {
  LOCALMASS_RETURN_IF_ERROR(
      work.Spend(50 * static_cast<double>(section.dimension())));
  const Term& term = section.term();
  const Values scales = Landscape(section).scales();
  const auto k = static_cast<double>(section.dimension());
  std::vector<Pole> poles;
  // The density has a factor t^power around `center`, from coordinate `first`.
  const auto add = [&](size_t first, size_t length, Broadcast center,
                       double power) {
    Values place = section.origin();
    for (size_t j = 0; j < length; ++j) {
      place[first + j] = center[static_cast<int64_t>(j)];
      if (term.coordinates[first + j].fixed.value_or(place[first + j]) !=
          place[first + j])
        return;
    }
    if (section.free().front() < first ||
        section.free().back() >= first + length)
      return;
    const Values z = section.FromPlace(place);
    if (!section.region().Contains(z)) return;
    const auto same = std::ranges::find(poles, z, &Pole::place);
    (same == poles.end() ? poles.emplace_back(Pole{z, k}) : *same).exponent +=
        power;
  };
  for (const auto& [first, measure] : term.blocks) {
    const auto d = static_cast<double>(measure.dimension());
    if (const auto* radial = As<RadialNode>(measure)) {
      add(first, measure.dimension(), Broadcast(radial->center),
          radial->profile.exponent - d);
    }
  }
  for (const auto& [first, likelihood] : term.weighings) {
    for (const auto& factor : likelihood->power_logs) {
      add(first, likelihood->dimension, Broadcast(factor.center), factor.power);
    }
  }
  for (auto& [place, exponent] : poles) {
    const double farthest = std::abs(
        std::ranges::max(place, {}, [](double z) { return std::abs(z); }));
    if (exponent < k)
      CheckResolved(farthest, exponent, std::ranges::min(scales), work);
    exponent = std::max(exponent, 0.02);
  }
  CheckLines(section, scales, work);
  return poles;
}

}  // namespace localmass::core
