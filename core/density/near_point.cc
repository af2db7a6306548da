#include "core/density/near_point.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"

namespace localmass::core {
namespace {

const char* AddWall(const Wall& wall, absl::Span<const double> point,
                    NearPoint& near) {
  const Smoothness smoothness = wall.SmoothnessAt(point);
  if (smoothness == Smoothness::kBroken) {
    near.opaque = true;
    return "The constraint's expression is not continuous at the point.";
  }
  if (!wall.IsHard()) {
    return "A softened constraint is continuous and positive at any "
           "temperature, so it does not change the exponents.";
  }
  const double margin = wall.MarginAt(point);
  if (margin > wall.MarginError(point)) {
    return "The point is inside the constraint, so the exponents do not "
           "change.";
  }
  if (margin < -wall.MarginError(point)) {
    near.behind_wall = true;
    return "The point is outside the constraint, which leaves a hole.";
  }
  near.on_wall_by_rounding |= margin != 0;
  Values normal = wall.Differentiate(point, DerivativeOrder::kFirst).gradient;
  if (smoothness != Smoothness::kSmooth ||
      std::ranges::all_of(normal, [](double x) { return x == 0; })) {
    near.opaque = true;
    return "The point is at a corner or a cusp of the constraint, whose share "
           "of a small ball may shrink with it.";
  }
  near.wall_normals.push_back(std::move(normal));
  return "The point is on a smooth boundary of the constraint. If the prior is "
         "alike on both sides, the constraint keeps a fixed share of each "
         "small ball, so the exponents do not change.";
}

}  // namespace

NearPoint NearPoint::Of(const Likelihood& likelihood,
                        absl::Span<const double> point) {
  NearPoint near;
  if (!likelihood.regressions.empty()) {
    near.words.emplace_back(
        "A regression's likelihood is continuous and positive, so it changes "
        "neither the exponents nor any atom or hole.");
  }
  for (const auto& [expression, name] : likelihood.formulas) {
    const bool broken = expression.SmoothnessAt(point) == Smoothness::kBroken;
    near.opaque |= broken;
    near.words.push_back(absl::StrCat(
        name,
        broken ? ": The formula has a zero, a pole or a jump at the point."
               : ": Every step of the formula is finite and continuous at the "
                 "point, so it changes neither the exponents nor any atom or "
                 "hole."));
  }
  for (const auto& [center, power, log_power, name] : likelihood.power_logs) {
    if (!std::ranges::equal(center, point)) {
      near.words.push_back(absl::StrCat(name,
                                        ": Off its center, a power-log factor "
                                        "does not change the exponents."));
      continue;
    }
    near.power += power;
    near.log_power += log_power;
    near.words.push_back(absl::StrCat(
        name, ": A factor like t^g (log 1/t)^h adds g = ", power,
        " and h = ", log_power,
        " to the exponents. Where it is 0 at an atom, it removes the atom."));
  }
  for (const Wall& wall : likelihood.walls) {
    near.words.push_back(
        absl::StrCat(wall.name, ": ", AddWall(wall, point, near)));
  }
  return near;
}

}  // namespace localmass::core
