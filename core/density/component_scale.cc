#include "core/density/component_scale.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "core/density/near_point.h"
#include "core/density/restricted_density.h"
#include "core/exec/status_macros.h"
#include "core/prepare/distance.h"
#include "core/prepare/radial_scale.h"

namespace localmass::core {
namespace {

// A component's prior at the point.
struct PriorScale {
  LocalScale scale;
  bool two_sided = true;  // Mass in one direction implies the like opposite it.
  bool regular = true;
};

PriorScale ScaleOfPrior(const Component& component, const Values& point,
                        Work& work) {
  PriorScale prior;
  ScaleProduct product;
  for (size_t j = 0; j < point.size(); ++j) {
    const auto& [fixed, line] = component.coordinates[j];
    if (fixed && *fixed != point[j]) return PriorScale{};
    if (line == nullptr) continue;
    const auto [below, atom, above] = line->ScalesAt(point[j]);
    product.Multiply(AddScales(below, above));
    prior.two_sided &= CompareScales(below, above) == 0;
    prior.regular &= CompareScales(below, LocalScale::Power(1, 0)) == 0 &&
                     std::abs(below.log_constant - above.log_constant) < 1e-12;
  }
  for (const auto& [first, measure] : component.blocks) {
    const int64_t d = measure.dimension();
    const Broadcast own(absl::MakeSpan(point).subspan(first, d));
    const auto* radial = As<RadialNode>(measure);
    product.Multiply(radial ? RadialScaleAt(*radial, d, own, work).scale
                            : LocalScale::Power(static_cast<double>(d), 0));
    if (radial == nullptr) continue;
    const auto [distance, error] =
        DistanceBetween(Broadcast(radial->center), own, d);
    prior.two_sided &= distance + error < radial->profile.max_radius;
  }
  prior.scale = product.scale();
  prior.regular &= prior.two_sided;
  return prior;
}

// If so, the walls leave a cone with an interior.
bool AreIndependent(std::vector<Values> normals) {
  const auto dot = [](const Values& a, const Values& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  };
  for (size_t i = 0; i < normals.size(); ++i) {
    Values& normal = normals[i];
    const double square = dot(normal, normal);
    for (size_t earlier = 0; earlier < i; ++earlier) {
      const Values& other = normals[earlier];
      const double along = dot(normal, other) / dot(other, other);
      for (size_t j = 0; j < normal.size(); ++j) normal[j] -= along * other[j];
    }
    if (!(dot(normal, normal) > 1e-20 * square)) return false;
  }
  return true;
}

// All of a component's factors at the point, on its own subspace.
struct Factors {
  void Add(const Component& component, const LikelihoodBlock& block,
           const Values& point) {
    const auto& [first, likelihood] = block;
    const size_t d = likelihood->dimension;
    const NearPoint near =
        NearPoint::Of(*likelihood, absl::MakeSpan(point).subspan(first, d));
    power += near.power;
    log_power += near.log_power;
    behind_wall |= near.behind_wall;
    // The theorem is about the distance in all the coordinates.
    opaque |= near.opaque ||
              (d < point.size() && (near.power != 0 || near.log_power != 0));
    const bool flat = !likelihood->HasCurvedWall();
    for (const Values& own : near.wall_normals) {
      Values normal(point.size());
      for (size_t j = 0; j < d; ++j) {
        if (component.coordinates[first + j].IsFree())
          normal[first + j] = own[j];
      }
      // A subspace within a flat wall is kept whole.
      if (flat && normal == Values(point.size())) continue;
      normals.push_back(std::move(normal));
    }
  }

  double power = 0;
  double log_power = 0;
  bool behind_wall = false;
  bool opaque = false;
  std::vector<Values> normals;
};

absl::StatusOr<double> LogDensityAt(const Component& component,
                                    Broadcast center, Work& work) {
  const auto density = RestrictedDensity::Of(component, {center});
  if (!density) return kLogZero;
  return density->ValueAt(Values(density->dimension()), work);
}

}  // namespace

absl::StatusOr<ComponentScale> ScaleOfComponent(const Component& component,
                                                Broadcast center, Work& work) {
  Values point(component.coordinates.size());
  for (int64_t j = 0; j < std::ssize(point); ++j) point[j] = center[j];
  LOCALMASS_RETURN_IF_ERROR(work.Spend(10 * static_cast<double>(point.size())));
  const PriorScale prior = ScaleOfPrior(component, point, work);
  if (prior.scale.IsHole()) return ComponentScale{};
  Factors factors;
  for (const LikelihoodBlock& block : component.likelihoods) {
    LOCALMASS_RETURN_IF_ERROR(
        work.Spend(block.likelihood->CostOfDerivatives()));
    factors.Add(component, block, point);
  }
  if (factors.behind_wall) return ComponentScale{};
  const auto free = static_cast<double>(std::ranges::count_if(
      component.coordinates, &Component::Coordinate::IsFree));
  const bool growing =
      factors.power < 0 || (factors.power == 0 && factors.log_power > 0);
  if (free == 0) {
    if (growing && !factors.opaque)
      return Improper("the likelihood is infinite at an atom of the prior");
    LOCALMASS_ASSIGN_OR_RETURN(const double log_mass,
                               LogDensityAt(component, center, work));
    if (log_mass == kLogZero) return ComponentScale{};
    return ComponentScale{LocalScale::Power(0, log_mass), log_mass};
  }
  if (factors.opaque || prior.scale.undecided ||
      (!factors.normals.empty() &&
       !(prior.two_sided && AreIndependent(factors.normals)))) {
    return ComponentScale{LocalScale::Undecided()};
  }
  const std::optional<LocalScale> scale =
      prior.scale.TimesPowerLog(factors.power, factors.log_power);
  if (!scale) {
    return Improper(absl::StrCat("the likelihood is like t^", factors.power,
                                 " at a point where the prior has ",
                                 DescribeScale(prior.scale),
                                 ", and that cannot be integrated"));
  }
  ComponentScale result{*scale};
  if (prior.regular && factors.normals.empty() && factors.power == 0 &&
      factors.log_power == 0 &&
      CompareScales(*scale, LocalScale::Power(free, 0)) == 0) {
    LOCALMASS_ASSIGN_OR_RETURN(const double log_density,
                               LogDensityAt(component, center, work));
    if (std::isfinite(log_density)) result.log_density = log_density;
  }
  return result;
}

}  // namespace localmass::core
