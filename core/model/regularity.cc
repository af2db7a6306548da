#include "core/model/regularity.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/density/component_scale.h"
#include "core/density/singularities.h"
#include "core/exec/status_macros.h"
#include "core/inference/curvature.h"

namespace localmass::core {
namespace {

// Eigenvalues of the columns' correlations. Below the first, a column is a sum
// of others to some five digits.
constexpr double kCollinear = 1e-11;
constexpr double kIllConditioned = 1e-8;
// In standard errors: the same point, and one that the data cannot tell apart.
constexpr double kOnSpot = 1e-7;
constexpr double kNearSpot = 3;

bool WarnIfCollinear(const Observations& observations, const Names& names,
                     Work& work) {
  // At the origin, every family's Hessian is a multiple of X'X.
  const Curvature gram(observations.Differentiate(Values(names.names.size())));
  if (gram.least_eigenvalue() > kCollinear) return false;
  const std::vector<size_t> columns = gram.FlatCoordinates(kCollinear);
  const bool few_rows = observations.rows() < names.names.size();
  work.Warn(
      "COLLINEAR_COLUMNS",
      absl::StrCat(
          few_rows ? "There are fewer rows than parameters"
          : columns.size() == 1
              ? absl::StrCat("The column of ", names.List(columns), " is 0")
              : absl::StrCat("The columns of ", names.List(columns),
                             " are collinear, or within rounding of it"),
          ", so no single point has the greatest likelihood."));
  return true;
}

Warning CauseOf(const Mode& mode, const Regression* regression,
                const Names& names) {
  const std::string culprits =
      mode.culprits.empty() ? "the parameters" : names.List(mode.culprits);
  if (mode.kind == Mode::kEdge || mode.kind == Mode::kCliff) {
    return {"BOUNDARY_OPTIMUM",
            mode.kind == Mode::kEdge
                ? "The likelihood is greatest on a hard constraint's boundary."
                : "The likelihood is greatest on the boundary of the region "
                  "where its formula gives the data a density."};
  }
  if (regression) {
    return {
        "SEPARATION",
        absl::StrCat(regression->family == Regression::kLogistic
                         ? "The outcomes are separated, completely or "
                           "quasi-completely"
                         : "Some counts of 0 are separated from the rest",
                     ": the likelihood rises for ever along a direction in ",
                     culprits, ", so it has no maximum.")};
  }
  if (mode.kind == Mode::kRunaway) {
    return {
        "NO_OPTIMUM",
        absl::StrCat("The likelihood rises for ever along a direction in ",
                     culprits, ", as under separation, so it has no maximum.")};
  }
  if (mode.kind == Mode::kFlat) {
    return {"SINGULAR_HESSIAN",
            absl::StrCat("At its greatest, the likelihood has no curvature "
                         "along a direction in ",
                         culprits, ", which the data may not identify.")};
  }
  return {"ROUGH_OPTIMUM",
          "The likelihood is greatest at a kink, where it has no Hessian."};
}

// The optimum, moved onto the singularities that are within `reach` standard
// errors. Lists the coordinates of those.
Values Snapped(const Mode& optimum,
               const std::vector<Singularity>& singularities, double reach,
               std::vector<size_t>& coordinates) {
  const Values reaches =
      ToValues(reach * optimum.shape.factor.rowwise().norm());
  Values point = optimum.point;
  for (const Singularity& singularity : singularities) {
    if (!singularity.IsNear(optimum.point, reaches)) continue;
    singularity.MoveOnto(point);
    for (size_t j = singularity.first;
         j < singularity.first + singularity.place.size(); ++j) {
      if (std::ranges::count(coordinates, j) == 0) coordinates.push_back(j);
    }
  }
  return point;
}

struct LocalPrior {
  enum Kind { kRegular, kUndecided, kZero, kJump, kInfinite, kAtom };

  Kind kind = kZero;
  double log_density = kLogZero;
};

absl::StatusOr<LocalPrior> PriorAt(const std::vector<Component>& components,
                                   const Values& point, Work& work) {
  const LocalScale even =
      LocalScale::Power(static_cast<double>(point.size()), 0);
  LocalPrior prior;
  LocalPrior::Kind worst = LocalPrior::kRegular;
  for (const Component& component : components) {
    LOCALMASS_ASSIGN_OR_RETURN(
        const ComponentScale own,
        ScaleOfComponent(component, Broadcast(point), work));
    if (own.scale.IsHole()) continue;
    const int order = CompareScales(own.scale, even);
    if (!component.HasDensity()) {
      worst = LocalPrior::kAtom;
    } else if (own.log_density) {
      prior.log_density = LogAddExp(prior.log_density, *own.log_density);
    } else if (own.scale.undecided) {
      worst = std::max(worst, LocalPrior::kUndecided);
    } else if (order >= 0) {
      worst = std::max(worst,
                       order > 0 ? LocalPrior::kInfinite : LocalPrior::kJump);
    }
  }
  if (worst != LocalPrior::kRegular || prior.log_density > kLogZero) {
    prior.kind = worst;
  }
  return prior;
}

Warning CauseOf(LocalPrior::Kind kind, const std::string& where) {
  const auto cause = [&](const char* code, const char* words) {
    return Warning{
        code, absl::StrCat("The prior ", words,
                           " at the maximum-likelihood estimate", where, ".")};
  };
  switch (kind) {
    case LocalPrior::kAtom:
      return cause("PRIOR_ATOM_AT_OPTIMUM", "has an atom");
    case LocalPrior::kInfinite:
      return cause("PRIOR_INFINITE_AT_OPTIMUM", "has an infinite density");
    case LocalPrior::kJump:
      return cause("PRIOR_JUMPS_AT_OPTIMUM", "has a density that jumps");
    case LocalPrior::kZero:
      return cause("PRIOR_ZERO_AT_OPTIMUM", "has a density of 0");
    default:
      return cause("REGULARITY_UNDETERMINED",
                   "could not be shown to have a continuous density");
  }
}

}  // namespace

absl::StatusOr<Optimum> MaximiseLikelihood(
    const Observations& observations,
    const std::shared_ptr<const Likelihood>& space, std::vector<Values> starts,
    const Names& names, Work& work) {
  const Regression* regression = observations.regression();
  const auto posterior =
      LogPosterior::OfLikelihoods({observations.likelihood(), space});
  if (regression) {
    LOCALMASS_RETURN_IF_ERROR(
        work.Spend(observations.likelihood()->CostOfDerivatives()));
    if (WarnIfCollinear(observations, names, work)) return Optimum{false};
    if (space->walls.empty()) starts.clear();
    starts.emplace_back(space->dimension);
  }
  LOCALMASS_ASSIGN_OR_RETURN(const std::vector<Mode> modes,
                             FindMaxima(posterior, starts, work));
  const Mode top = modes.empty() ? Mode() : modes[0];
  // A regression is smooth, and a Gaussian one has a maximum.
  const bool by_rounding =
      regression && top.kind != Mode::kRegular && top.kind != Mode::kEdge &&
      (top.kind == Mode::kRough || regression->family == Regression::kGaussian);
  if (top.kind == Mode::kLost || by_rounding) {
    work.Warn("REGULARITY_UNDETERMINED",
              "The search for the likelihood's maximum did not settle. There "
              "may be none, as where a scale can shrink to 0.");
    return Optimum{};
  }
  const bool tied = modes.size() > 1 && AreLevel(top, modes[1]);
  if (top.kind != Mode::kRegular) {
    const auto [code, message] = CauseOf(top, regression, names);
    work.Warn(code, message);
    return top.IsLocated() && !tied ? Optimum{false, top} : Optimum{false};
  }
  if (tied) {
    work.Warn(
        "EQUAL_MODES",
        absl::StrCat("The likelihood is as great at ", Names::Point(top.point),
                     " as at ", Names::Point(modes[1].point),
                     ", so the data cannot choose between them."));
    return Optimum{false};
  }
  if (top.least_eigenvalue < kIllConditioned) {
    work.Warn("ILL_CONDITIONED",
              "The likelihood's Hessian is nearly singular, so half the digits "
              "of the estimates, or more, are lost. Center the predictors.");
  }
  return Optimum{true, top};
}

absl::StatusOr<PriorAtOptimum> JudgePrior(const std::vector<Component>& prior,
                                          const Mode& optimum,
                                          const Names& names, Work& work) {
  std::vector<Singularity> singularities = SingularitiesOf(prior);
  std::vector<size_t> moved;
  LOCALMASS_ASSIGN_OR_RETURN(
      const LocalPrior here,
      PriorAt(prior, Snapped(optimum, singularities, kOnSpot, moved), work));
  if (here.kind != LocalPrior::kRegular) {
    const auto [code, message] =
        CauseOf(here.kind,
                moved.empty() ? "" : absl::StrCat(", in ", names.List(moved)));
    work.Warn(code, message);
    return here.kind == LocalPrior::kUndecided ? PriorAtOptimum{}
                                               : PriorAtOptimum{false};
  }
  std::erase_if(singularities, [](const Singularity& singularity) {
    return singularity.kind != Singularity::kAtom &&
           singularity.kind != Singularity::kPole;
  });
  moved.clear();
  const Values near = Snapped(optimum, singularities, kNearSpot, moved);
  if (moved.empty()) return PriorAtOptimum{true, here.log_density};
  // A pole that only the likelihood makes integrable is refused here.
  const absl::StatusOr<LocalPrior> there = PriorAt(prior, near, work);
  if (there.ok() && there->kind < LocalPrior::kInfinite) {
    return PriorAtOptimum{true, here.log_density};
  }
  const bool atom = there.ok() && there->kind == LocalPrior::kAtom;
  work.Warn(
      atom ? "PRIOR_ATOM_NEAR_OPTIMUM" : "PRIOR_INFINITE_NEAR_OPTIMUM",
      absl::StrCat("The prior has ", atom ? "an atom" : "an infinite density",
                   " within three standard errors of the "
                   "maximum-likelihood estimate of ",
                   names.List(moved),
                   ". The true value may lie there, so the expansions "
                   "cannot be trusted."));
  return PriorAtOptimum{};
}

}  // namespace localmass::core
