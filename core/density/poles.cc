// The poles of a restricted density.

#include <algorithm>
#include <cmath>

#include "core/density/restricted_density.h"
#include "core/exec/status_macros.h"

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
      "find all its mass. The intervals leave out the mass that was missed.");
}

void CheckLines(const RestrictedDensity& density, const Values& scales,
                Work& work) {
  for (size_t j = 0; j < density.dimension(); ++j) {
    const size_t coordinate = density.free()[j];
    const LineMeasure* line =
        density.component().coordinates[coordinate].line.get();
    Landmarks landmarks;
    if (line) line->AddLandmarks(landmarks);
    for (const auto& [place, width, kind] : landmarks) {
      const double z =
          place.Minus({density.center()[coordinate]}) / density.traits().unit;
      if (kind != Landmark::kPole || std::abs(z) > density.traits().ball.radius)
        continue;
      const LocalScale scale = line->ScalesAt(place.high).Total();
      if (scale.kind == LocalScale::kPowerLog && scale.exponent < 1) {
        CheckResolved(z, scale.exponent, scales[j], work);
      }
    }
  }
}

}  // namespace

absl::StatusOr<std::vector<Pole>> RestrictedDensity::Poles(Work& work) const {
  LOCALMASS_RETURN_IF_ERROR(work.Spend(50 * static_cast<double>(dimension())));
  const Component& component = *component_;
  const Values scales = Scales();
  const auto k = static_cast<double>(dimension());
  std::vector<Pole> poles;
  // The density has a factor t^power around `center`, from coordinate `first`.
  const auto add = [&](size_t first, size_t length, Broadcast center,
                       double power) {
    Values place = center_;
    for (size_t j = 0; j < length; ++j) {
      place[first + j] = center[static_cast<int64_t>(j)];
      if (component.coordinates[first + j].fixed.value_or(place[first + j]) !=
          place[first + j])
        return;
    }
    if (free().front() < first || free().back() >= first + length) return;
    const Values z = FromPlace(place);
    if (!traits_.ball.Contains(z)) return;
    const auto same = std::ranges::find(poles, z, &Pole::place);
    (same == poles.end() ? poles.emplace_back(Pole{z, k}) : *same).exponent +=
        power;
  };
  for (const auto& [first, measure] : component.blocks) {
    const auto d = static_cast<double>(measure.dimension());
    if (const auto* radial = As<RadialNode>(measure)) {
      add(first, measure.dimension(), Broadcast(radial->center),
          radial->profile.exponent - d);
    }
  }
  for (const auto& [first, likelihood] : component.likelihoods) {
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
  CheckLines(*this, scales, work);
  return poles;
}

}  // namespace localmass::core
