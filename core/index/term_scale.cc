#include "core/index/term_scale.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "core/exec/status_macros.h"
#include "core/index/scale_rules.h"
#include "core/likelihood/near_point.h"
#include "core/prepare/distance.h"
#include "core/sampling/section.h"

namespace localmass::core {
namespace {

// A term's prior at the point.
struct PriorScale {
  LocalScale scale;
  bool two_sided = true;  // Mass in one direction implies the like opposite it.
  bool regular = true;
};

absl::StatusOr<PriorScale> ScaleOfPrior(const Term& term, const Values& point,
                                        Work& work) {
  PriorScale prior;
  ScaleProduct product;
  for (size_t j = 0; j < point.size(); ++j) {
    const auto& [fixed, line] = term.coordinates[j];
    if (fixed && *fixed != point[j]) return PriorScale{};
    if (line == nullptr) continue;
    const auto [below, atom, above] = line->ScalesAt(point[j]);
    product.Multiply(AddScales(below, above));
    prior.two_sided &= CompareScales(below, above) == 0;
    prior.regular &= CompareScales(below, LocalScale::Power(1, 0)) == 0 &&
                     std::abs(below.log_constant - above.log_constant) < 1e-12;
  }
  for (const auto& [first, measure] : term.blocks) {
    const int64_t d = measure.dimension();
    const Broadcast own(absl::MakeSpan(point).subspan(first, d));
    LOCALMASS_ASSIGN_OR_RETURN(const LocalScale scale,
                               DeriveScale(measure, own, nullptr, work));
    product.Multiply(scale);
    if (const auto* radial = As<RadialNode>(measure)) {
      const auto [distance, error] =
          DistanceBetween(Broadcast(radial->center), own, d);
      prior.two_sided &= distance + error < radial->profile.max_radius;
    }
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

// All of a term's factors at the point, on its own subspace.
struct Factors {
  void Add(const Term& term, const Term::Weighing& weighing,
           const Values& point) {
    const auto& [first, likelihood] = weighing;
    const size_t d = likelihood->dimension;
    const NearPoint near =
        NearPoint::Of(*likelihood, absl::MakeSpan(point).subspan(first, d));
    power += near.power;
    log_power += near.log_power;
    behind_wall |= near.behind_wall;
    // The theorem is about the distance in all the coordinates.
    opaque |= near.opaque ||
              (d < point.size() && (near.power != 0 || near.log_power != 0));
    const bool flat = std::ranges::none_of(
        likelihood->walls,
        [](const Wall& wall) { return wall.inequality.has_value(); });
    for (const Values& own : near.wall_normals) {
      Values normal(point.size());
      for (size_t j = 0; j < d; ++j) {
        if (term.coordinates[first + j].IsFree()) normal[first + j] = own[j];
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

absl::StatusOr<double> LogDensityAt(const Term& term, Broadcast center,
                                    Work& work) {
  const auto section = Section::Of(term, center, kInfinity, Norm::kEuclidean);
  if (!section) return kLogZero;
  LOCALMASS_ASSIGN_OR_RETURN(
      const Values logs,
      section->LogDensities({1, section->dimension()}, work));
  return logs[0];
}

}  // namespace

absl::StatusOr<TermScale> ScaleOfTerm(const Term& term, Broadcast center,
                                      Work& work) {
  Values point(term.coordinates.size());
  for (int64_t j = 0; j < std::ssize(point); ++j) point[j] = center[j];
  LOCALMASS_RETURN_IF_ERROR(work.Spend(10 * static_cast<double>(point.size())));
  LOCALMASS_ASSIGN_OR_RETURN(const PriorScale prior,
                             ScaleOfPrior(term, point, work));
  if (prior.scale.IsHole()) return TermScale{};
  Factors factors;
  for (const Term::Weighing& weighing : term.weighings) {
    LOCALMASS_RETURN_IF_ERROR(
        work.Spend(weighing.likelihood->CostOfDerivatives()));
    factors.Add(term, weighing, point);
  }
  if (factors.behind_wall) return TermScale{};
  const auto free = static_cast<double>(
      std::ranges::count_if(term.coordinates, &Term::Coordinate::IsFree));
  const bool growing =
      factors.power < 0 || (factors.power == 0 && factors.log_power > 0);
  if (free == 0) {
    if (growing && !factors.opaque)
      return Improper("the likelihood is infinite at an atom of the prior");
    LOCALMASS_ASSIGN_OR_RETURN(const double log_mass,
                               LogDensityAt(term, center, work));
    if (log_mass == kLogZero) return TermScale{};
    return TermScale{LocalScale::Power(0, log_mass), log_mass};
  }
  if (factors.opaque || prior.scale.undecided ||
      (!factors.normals.empty() &&
       !(prior.two_sided && AreIndependent(factors.normals)))) {
    return TermScale{LocalScale::Undecided()};
  }
  const std::optional<LocalScale> scale =
      prior.scale.TimesPowerLog(factors.power, factors.log_power);
  if (!scale) {
    return Improper(absl::StrCat("the likelihood is like t^", factors.power,
                                 " at a point where the prior has ",
                                 DescribeScale(prior.scale),
                                 ", and that cannot be integrated"));
  }
  TermScale result{*scale};
  if (prior.regular && factors.normals.empty() && factors.power == 0 &&
      factors.log_power == 0 &&
      CompareScales(*scale, LocalScale::Power(free, 0)) == 0) {
    LOCALMASS_ASSIGN_OR_RETURN(const double log_density,
                               LogDensityAt(term, center, work));
    if (std::isfinite(log_density)) result.log_density = log_density;
  }
  return result;
}

}  // namespace localmass::core
