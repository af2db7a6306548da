#include "core/divergence/known_re_kl.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <optional>

#include "absl/strings/str_cat.h"
#include "core/divergence/bounds.h"
#include "core/divergence/box_divergence.h"
#include "core/divergence/comparison.h"
#include "core/divergence/gaussian_divergence.h"
#include "core/divergence/line_divergence.h"
#include "core/divergence/sampled_divergence.h"
#include "core/exec/status_macros.h"
#include "core/index/derived_index.h"
#include "core/index/scale_rules.h"
#include "core/mass/mass_methods.h"
#include "core/mass/radii.h"
#include "core/measure/gaussian_forms.h"
#include "core/measure/structure.h"
#include "core/posterior/posterior_law.h"
#include "core/prepare/gaussian_spectrum.h"

namespace localmass::core {
namespace {

using ReKlMethod =
    std::function<absl::StatusOr<Comparison>(const Pairing&, Work&)>;

absl::StatusOr<Comparison> CompareWithItself(const Pairing& pairing,
                                             Work& /*work*/) {
  return Comparison{.balls = std::vector<BothWays>(pairing.radii.size()),
                    .local = SamePair(),
                    .method = "identical measures"};
}

absl::StatusOr<Comparison> CompareOnLine(const Pairing& pairing, Work& work) {
  const LineMeasure p = CoordinateLaw(pairing.p, 0);
  const LineMeasure q = CoordinateLaw(pairing.q, 0);
  const double center = pairing.center[0];
  Comparison comparison{
      .local =
          CompareCells(p.ScalesAt(center), q.ScalesAt(center), pairing.alpha),
      .method = "matched atoms and quadrature on the line"};
  LOCALMASS_ASSIGN_OR_RETURN(
      comparison.balls,
      LineDivergences({p}, {q}, center, pairing.radii, pairing.alpha, work));
  return comparison;
}

// The methods, in order of preference.
ReKlMethod MethodFor(const Measure& p, const Measure& q, bool identical,
                     Norm norm) {
  if (identical) return CompareWithItself;
  if (p.dimension() == 1) return CompareOnLine;
  if (norm == Norm::kEuclidean && IsGaussian(p) && IsGaussian(q)) {
    return CompareGaussians;
  }
  if (norm == Norm::kMaximum) {
    const auto p_sides = IndependentCoordinates::Of(p);
    const auto q_sides = IndependentCoordinates::Of(q);
    if (p_sides && q_sides) {
      return [=](const Pairing& pairing, Work& work) {
        return CompareOnBoxes(pairing, *p_sides, *q_sides, work);
      };
    }
  }
  return [norm](const Pairing& pairing, Work& work) {
    return CompareBySampling(pairing, norm, work);
  };
}

// A posterior that is a Gaussian is compared as one.
Measure Simplest(const Measure& measure) {
  const PosteriorLaw* posterior = AsPosterior(measure);
  if (posterior == nullptr) return measure;
  const std::optional<Measure>& form = posterior->form().closed_form;
  return form && IsGaussian(*form) ? *form : measure;
}

std::optional<Estimate> LogMassRatio(const Estimate& p, const Estimate& q) {
  if (p.value == kLogZero && q.value == kLogZero) return std::nullopt;
  const double ratio = q.value - p.value;
  if (std::isinf(ratio)) return Estimate{ratio, ratio, ratio};
  return Estimate{ratio, q.lower - p.upper, q.upper - p.lower};
}

absl::Status CheckAccuracy(const DirectedReKl& direction, size_t ball,
                           Work& work) {
  if (std::isnan(direction.log_divergence) ||
      std::isnan(direction.relative_error)) {
    return absl::InternalError(absl::StrCat("the divergence at balls.radii[",
                                            ball, "] could not be computed"));
  }
  if (direction.relative_error > ToleranceFor(direction.log_divergence, work)) {
    work.Warn(
        "TOLERANCE_NOT_MET",
        "A divergence is less accurate than the tolerance asks, as when the "
        "measures agree to rounding error; see its relative_error. The "
        "bounds allow for that error.");
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<ReKlAtRadius>> ReportBalls(
    const Pairing& pairing, const Comparison& comparison, Work& work) {
  LOCALMASS_ASSIGN_OR_RETURN(
      const std::vector<BallMass> p,
      ReportMasses(pairing.radii, pairing.p_masses, work));
  LOCALMASS_ASSIGN_OR_RETURN(
      const std::vector<BallMass> q,
      ReportMasses(pairing.radii, pairing.q_masses, work));
  std::vector<ReKlAtRadius> balls(pairing.radii.size());
  LOCALMASS_RETURN_IF_ERROR(
      work.ForEach(std::ssize(balls), 200, [&](int64_t k) {
        const auto& [forward, reverse] = comparison.balls[k];
        balls[k] = {
            .radius = pairing.radii[k],
            .target = p[k],
            .approximation = q[k],
            .approximation_to_target =
                BoundsFrom(forward, pairing.p_masses[k], pairing.alpha),
            .target_to_approximation =
                BoundsFrom(reverse, pairing.q_masses[k], pairing.alpha),
            .log_mass_ratio = LogMassRatio(p[k].log_mass, q[k].log_mass)};
        LOCALMASS_RETURN_IF_ERROR(
            CheckAccuracy(balls[k].approximation_to_target, k, work));
        return CheckAccuracy(balls[k].target_to_approximation, k, work);
      }));
  return balls;
}

}  // namespace

absl::StatusOr<ReKlBounds> KnownReKlBounds(const Measure& target,
                                           const Measure& approximation,
                                           const Balls& balls, double alpha,
                                           Work& work) {
  LOCALMASS_ASSIGN_OR_RETURN(const std::vector<double> radii,
                             RadiiOf(balls, {&target, &approximation}, work));
  std::array<Measure, 2> forms = {Simplest(target), Simplest(approximation)};
  const bool identical = AreIdentical(forms[0], forms[1]);
  for (Measure& form : forms) {
    if (identical) break;
    LOCALMASS_ASSIGN_OR_RETURN(form, WithDenseGaussians(form, "RE-KL", work));
  }
  Pairing pairing{forms[0], forms[1], Broadcast(balls.center), radii, alpha};
  const ReKlMethod compare =
      MethodFor(pairing.p, pairing.q, identical, balls.norm);
  MassSolver masses(radii, balls.norm, work, /*fine=*/true);
  LOCALMASS_ASSIGN_OR_RETURN(pairing.p_masses,
                             masses.Solve(target, pairing.center));
  LOCALMASS_ASSIGN_OR_RETURN(pairing.q_masses,
                             masses.Solve(approximation, pairing.center));
  LOCALMASS_ASSIGN_OR_RETURN(const Comparison comparison,
                             compare(pairing, work));
  LOCALMASS_ASSIGN_OR_RETURN(
      const LocalScale p_scale,
      DeriveScale(target, pairing.center, nullptr, work));
  LOCALMASS_ASSIGN_OR_RETURN(
      const LocalScale q_scale,
      DeriveScale(approximation, pairing.center, nullptr, work));

  ReKlBounds answer{.method = comparison.method};
  LOCALMASS_ASSIGN_OR_RETURN(answer.balls,
                             ReportBalls(pairing, comparison, work));
  if (!p_scale.undecided && !q_scale.undecided) {
    StateLimits(p_scale, q_scale, comparison.local, identical, alpha, answer);
    return answer;
  }
  LOCALMASS_ASSIGN_OR_RETURN(const MassIndex p,
                             IndexFromStructure(target, pairing.center, work));
  LOCALMASS_ASSIGN_OR_RETURN(
      const MassIndex q,
      IndexFromStructure(approximation, pairing.center, work));
  StateNumericalOrder(p, q, answer);
  return answer;
}

}  // namespace localmass::core
