#include "core/model/laplace.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/exec/status_macros.h"
#include "core/prepare/gaussian_form.h"
#include "core/prepare/gaussian_spectrum.h"

namespace localmass::core {
namespace {

// Whether the density passes the summit's, as near to a pole as doubles reach.
absl::StatusOr<bool> IsBelowAPole(const Surface& surface, const Summit& summit,
                                  Work& work) {
  for (const Spot& spot : surface.spots()) {
    if (spot.kind != Spot::kPole) continue;
    for (const double sign : {1, -1}) {
      Values point = summit.point;
      spot.MoveOnto(point);
      point[spot.first] +=
          sign * std::max(2 * kEpsilon * std::abs(spot.place[0]), 1e-100);
      LOCALMASS_ASSIGN_OR_RETURN(const double height,
                                 surface.Height(point, 0, work));
      if (height > summit.height) return true;
    }
  }
  return false;
}

std::string WhyNoLaplace(const Summit& summit, const Names& names) {
  const std::string culprits = names.List(summit.culprits);
  switch (summit.kind) {
    case Summit::kCorner:
      return absl::StrCat("peaks on a corner of the prior, in ", culprits);
    case Summit::kEdge:
    case Summit::kCliff:
      return "is highest on the boundary of its support";
    case Summit::kFlat:
      return absl::StrCat("has no curvature at its highest, along ", culprits);
    case Summit::kRough:
      return "is highest at a kink of a formula";
    default:
      return "has no peak that could be found";
  }
}

}  // namespace

bool HasOnePeak(const Update& update) {
  return IsGaussian(update.prior) && update.likelihood->IsLogConcave() &&
         std::ranges::none_of(update.likelihood->walls, &Wall::IsHard);
}

absl::StatusOr<std::optional<Summit>> FindMap(const Update& update,
                                              std::vector<Term> terms,
                                              std::vector<Values> starts,
                                              const Names& names, Work& work) {
  const bool atoms = std::erase_if(terms, std::not_fn(&Term::HasDensity)) > 0;
  if (terms.empty()) {
    work.Warn("NO_LAPLACE",
              "The prior fixes a parameter, so the posterior has no density, "
              "no MAP and no Laplace approximation.");
    return std::nullopt;
  }
  const Surface surface(std::move(terms), {update.likelihood});
  if (HasOnePeak(update)) {
    // Far out, a likelihood may be too small to show the way.
    LOCALMASS_ASSIGN_OR_RETURN(const GaussianForm form,
                               FormOf(update.prior, /*with_basis=*/true));
    const Values origin(form.mean.size());
    starts = {ToValues(form.mean)};
    if (starts[0] != origin) {
      LOCALMASS_ASSIGN_OR_RETURN(const double here,
                                 surface.Height(starts[0], 0, work));
      LOCALMASS_ASSIGN_OR_RETURN(const double there,
                                 surface.Height(origin, 0, work));
      if (there > here) starts = {origin};
    }
  }
  LOCALMASS_ASSIGN_OR_RETURN(std::vector<Summit> summits,
                             Ascend(surface, starts, work));
  bool unbounded = std::erase_if(summits, [](const Summit& summit) {
                     return summit.kind == Summit::kPole;
                   }) > 0;
  if (!unbounded && !summits.empty()) {
    LOCALMASS_ASSIGN_OR_RETURN(unbounded,
                               IsBelowAPole(surface, summits[0], work));
  }
  if (unbounded) {
    work.Warn("UNBOUNDED_DENSITY",
              "The posterior's density is infinite at a pole of the prior, so "
              "it has no highest point. Any MAP given is a local peak.");
  }
  Summit map = summits.empty() ? Summit() : summits[0];
  if (map.kind != Summit::kPeak) {
    work.Warn("NO_LAPLACE",
              absl::StrCat("The posterior's density ", WhyNoLaplace(map, names),
                           ", so there is no Laplace approximation."));
  }
  if (!map.IsLocated()) return std::nullopt;
  if (atoms) {
    work.Warn("POSTERIOR_HAS_ATOMS",
              "The MAP and the Laplace approximation describe only the part of "
              "the posterior that lies off the prior's atoms.");
  }
  if (summits.size() > 1 && AreLevel(map, summits[1])) {
    work.Warn("SEVERAL_MAPS",
              absl::StrCat("The posterior's density is as high at ",
                           Names::Point(summits[1].point),
                           " as at the MAP. The Laplace approximation and its "
                           "free energy leave out all peaks but one."));
  }
  return map;
}

LaplaceApproximation LaplaceAt(const Summit& map) {
  const Shape& shape = map.shape;
  return {.covariance = ToSymmetric(shape.factor * shape.factor.transpose()),
          .free_energy = -map.height - shape.log_determinant -
                         static_cast<double>(map.point.size()) * kLogSqrt2Pi};
}

}  // namespace localmass::core
