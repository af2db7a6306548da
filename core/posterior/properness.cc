#include "core/posterior/properness.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "core/density/component_scale.h"
#include "core/exec/status_macros.h"
#include "core/posterior/components.h"

namespace localmass::core {
namespace {

// Far out, power-log factors are powers, and half-spaces leave or cut a tail.
absl::Status CheckTails(const Component& component,
                        const Likelihood& likelihood) {
  if (!likelihood.regressions.empty() || !likelihood.formulas.empty() ||
      !component.likelihoods.empty()) {
    return absl::OkStatus();
  }
  double power = 0;
  for (const auto& factor : likelihood.power_logs) power += factor.power;
  for (size_t j = 0; j < component.coordinates.size(); ++j) {
    const LineMeasure* line = component.coordinates[j].line.get();
    for (const Side side : {Side::kBelow, Side::kAbove}) {
      const bool open =
          std::ranges::all_of(likelihood.walls, [&](const Wall& wall) {
            return !wall.inequality &&
                   Sign(side) * wall.half_space.normal[j] > 0;
          });
      if (line == nullptr || !open || power <= 0) continue;
      const auto [low, high] = line->Hull();
      const double index = line->Tails().index;
      if (std::isfinite(side == Side::kBelow ? low : high) || power < index)
        continue;
      return Improper(absl::StrCat(
          "the likelihood grows like t^", power,
          ", and the prior's mass beyond t falls only like t^-", index));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckProperness(const PosteriorDefinition& posterior, Work& work) {
  const Likelihood& likelihood = *posterior.likelihood;
  if (likelihood.power_logs.empty()) return absl::OkStatus();
  LOCALMASS_ASSIGN_OR_RETURN(std::vector<Component> components,
                             ComponentsOf(posterior.prior, work));
  for (Component& component : components) {
    LOCALMASS_RETURN_IF_ERROR(CheckTails(component, likelihood));
    component.likelihoods.push_back({0, posterior.likelihood});
    for (const auto& factor : likelihood.power_logs) {
      LOCALMASS_RETURN_IF_ERROR(
          ScaleOfComponent(component, Broadcast(factor.center), work).status());
    }
  }
  return absl::OkStatus();
}

}  // namespace localmass::core
