#include "core/front/model_calls.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/divergence/bounds.h"
#include "core/draws/share.h"
#include "core/exec/status_macros.h"
#include "core/index/scale_rules.h"
#include "core/mass/line_mass.h"
#include "core/measure/structure.h"
#include "core/numerics/estimates.h"
#include "core/user_model/stand_in.h"
#include "core/user_model/withhold.h"

namespace localmass::core {

namespace {

// Of a log mass.
constexpr double kUsualSliceTolerance = 0.1;
// At a higher order, the divergence depends on how slight the base's density
// is.
constexpr double kHighestForgivingAlpha = 0.9;

void PassOn(absl::Span<const Warning> warnings, Work& work) {
  for (const auto& [code, message] : warnings) work.Warn(code, message);
}

absl::StatusOr<std::vector<BallMass>> SlicedMasses(
    const StandIn& stand_in, double center, absl::Span<const double> radii,
    Work& work) {
  std::vector<BallMass> masses;
  for (const double radius : radii) {
    LOCALMASS_RETURN_IF_ERROR(work.Spend(5000));
    BallMass ball = stand_in.sliced->MassIn(center, radius);
    const double error = ErrorOf(ball.log_mass);
    if (ball.undetermined) {
      WarnOfUndetermined(stand_in, work);
    } else if (error > work.context().relative_tolerance.value_or(
                           kUsualSliceTolerance)) {
      work.Warn("TOLERANCE_NOT_MET",
                "A mass is less accurate than the tolerance asks; its interval "
                "shows by how much.");
    }
    if (!masses.empty() && !ball.undetermined && !masses.back().undetermined) {
      const double slope =
          (ball.log_mass.value - masses.back().log_mass.value) /
          std::log(radius / masses.back().radius);
      if (std::isfinite(slope) && std::isfinite(radius + masses.back().radius))
        ball.slope = slope;
    }
    masses.push_back(ball);
  }
  return masses;
}

// Allows for the mass that corrected draws may have missed. Returns what that
// adds to the error of the log mass.
double QualifyCount(const StandIn& stand_in, double center, BallMass& ball,
                    Work& work) {
  constexpr double kMostAddedError = 0.5;
  if (!ball.draws_inside) return 0;
  const double missing = stand_in.missing_share;
  Estimate& log = ball.log_mass;
  const double added =
      missing == 0 ? 0 : std::log1p(missing * std::exp(-log.value));
  log.lower += std::log1p(-missing);
  log.upper = std::min(LogAddExp(log.upper, std::log(missing)), 0.0);
  // Draws can miss a thin neck with no divergence, but frames do not.
  const bool is_missed =
      stand_in.rough_log_mass &&
      stand_in.rough_log_mass(center, ball.radius) > log.upper + kLog2;
  if (is_missed) log.upper = 0;
  if (*ball.draws_inside > 0 && added < kMostAddedError && !is_missed)
    return added;
  ball.undetermined = true;
  WarnOfUndetermined(stand_in, work);
  return kInfinity;
}

// One measure of a comparison.
struct ComparedSide {
  Measure measure;  // What the calls for known measures and draws can take.
  std::optional<StandIn> stand_in;
  // Absent where the limit at the center is undetermined.
  std::optional<double> limit_error = 0;

  bool IsSliced() const { return stand_in && stand_in->IsSliced(); }
};

absl::StatusOr<ComparedSide> PrepareSide(const Measure& measure,
                                         const Balls& balls,
                                         const Context& context, Work& work) {
  if (!As<ModelNode>(measure)) return ComparedSide{measure};
  Work own(context);
  LOCALMASS_ASSIGN_OR_RETURN(
      StandIn stand_in,
      FindStandIn(measure, {.balls = balls, .needs_limit = true}, own));
  PassOn(own.TakeWarnings(), work);
  LOCALMASS_RETURN_IF_ERROR(work.Spend(own.spent()));
  if (stand_in.draws) {
    const Measure draws = *stand_in.draws;
    if (stand_in.is_undetermined || stand_in.missing_share > 0)
      return ComparedSide{draws, std::move(stand_in), std::nullopt};
    return ComparedSide{draws, std::move(stand_in)};
  }
  const auto [law, limit_error] =
      stand_in.sliced->TabulateAround(Broadcast(balls.center)[0]);
  return ComparedSide{law, std::move(stand_in), limit_error};
}

// Allows for log densities that are wrong by up to `error`. To the first order
// that moves D by at most error * (sqrt(2 D p(B)) + 2 D), by Cauchy and
// Schwarz.
void Widen(double error, const Estimate& base, double alpha,
           DirectedReKl& direction) {
  if (error == 0 ||
      (direction.log_divergence == kInfinity && error < kInfinity))
    return;
  const double log_d =
      direction.log_divergence == kInfinity ? 0 : direction.log_divergence;
  const double unit = std::max({log_d, base.value, kLogFloor});
  const double d = std::exp(log_d - unit);
  const double p = std::exp(base.value - unit);
  const double own = d > 0 ? d * direction.relative_error : 0;
  const Scaled total{unit, d,
                     std::isinf(error) ? kInfinity
                                       : own + error * (std::sqrt(2 * d * p) +
                                                        2 * d + error * p)};
  DirectedReKl widened = BoundsFrom(
      {total}, {base.value, base.value > kLogZero ? std::min(error, 1.0) : 0},
      alpha);
  widened.singular_part = direction.singular_part;
  widened.from_cells = direction.from_cells;
  direction = widened;
}

// Whether `other` has mass in the ball past the slices of `sliced`.
absl::StatusOr<bool> HasMassPastSlices(const ComparedSide& sliced,
                                       const Measure& other, double center,
                                       const BallMass& of_other, Work& work) {
  constexpr double kLogNegligibleShare = -14;
  if (!sliced.IsSliced() || As<DrawsNode>(other)) return false;
  const LineMeasure law = CoordinateLaw(other, 0);
  for (const Side side : {Side::kBelow, Side::kAbove}) {
    const Place last = {sliced.stand_in->sliced->LastValue(side)};
    const Place end = Place::Sum(center, Sign(side) * of_other.radius);
    if (Sign(side) * end.Minus(last) <= 0) continue;
    LOCALMASS_ASSIGN_OR_RETURN(
        const LogMass mass,
        MassOfDensities(law, std::min(last, end), std::max(last, end), work));
    if (mass.value > of_other.log_mass.value + kLogNegligibleShare) return true;
  }
  return false;
}

// Replaces a side's masses by those that carry its model's errors, and adds
// those errors to each ball's.
absl::Status TakeModelsMasses(const ComparedSide& side,
                              BallMass ReKlAtRadius::*own, double center,
                              std::vector<ReKlAtRadius>& balls, Values& errors,
                              Work& work) {
  if (!side.stand_in) return absl::OkStatus();
  if (side.stand_in->is_undetermined) {
    for (ReKlAtRadius& ball : balls) Withhold(ball.*own);
    std::ranges::fill(errors, kInfinity);
  }
  if (!side.IsSliced()) {
    for (size_t k = 0; k < balls.size(); ++k)
      errors[k] += QualifyCount(*side.stand_in, center, balls[k].*own, work);
    return absl::OkStatus();
  }
  Values radii;
  for (const ReKlAtRadius& ball : balls) radii.push_back(ball.radius);
  LOCALMASS_ASSIGN_OR_RETURN(const std::vector<BallMass> masses,
                             SlicedMasses(*side.stand_in, center, radii, work));
  // A ball that holds nearly all has a mass far surer than its density.
  const double bulk_error = side.stand_in->sliced->BulkError();
  for (size_t k = 0; k < balls.size(); ++k) {
    balls[k].*own = masses[k];
    const Estimate& log = masses[k].log_mass;
    errors[k] += masses[k].undetermined
                     ? kInfinity
                     : std::max(ErrorOf(log), std::exp(log.value) * bulk_error);
  }
  return absl::OkStatus();
}

// The limits were stated as if a tabulated law were exact.
absl::Status QualifyLimits(const std::array<ComparedSide, 2>& sides,
                           const Values& center, ReKlBounds& answer,
                           Work& work) {
  bool is_settled = true;
  for (const ComparedSide& side : sides) {
    if (!side.limit_error) WarnOfUndetermined(*side.stand_in, work);
    is_settled &= side.limit_error.has_value();
    if (side.limit_error && answer.log_density_ratio) {
      answer.log_density_ratio->lower -= *side.limit_error;
      answer.log_density_ratio->upper += *side.limit_error;
    }
  }
  if (is_settled && answer.basis == Basis::kDerived &&
      answer.order != ScaleOrder::kSame) {
    // A measured exponent cannot be told from one that is nearly the same.
    constexpr double kLeastGapOfExponents = 0.03;
    LOCALMASS_ASSIGN_OR_RETURN(
        const LocalScale p,
        DeriveScale(sides[0].measure, Broadcast(center), nullptr, work));
    LOCALMASS_ASSIGN_OR_RETURN(
        const LocalScale q,
        DeriveScale(sides[1].measure, Broadcast(center), nullptr, work));
    is_settled = p.kind != q.kind || p.exponent == q.exponent ||
                 std::abs(p.exponent - q.exponent) >
                     kLeastGapOfExponents * std::max(p.exponent, 1.0);
  }
  if (answer.basis == Basis::kDerived) answer.basis = Basis::kNumerical;
  if (is_settled) return absl::OkStatus();
  answer = {.balls = std::move(answer.balls),
            .basis = answer.basis,
            .derivation = {"The model's masses do not settle which measure is "
                           "the thinner at the point."},
            .method = answer.method};
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<BallMasses> ModelBallMass(const Measure& model,
                                         const Balls& balls, Work& work) {
  LOCALMASS_ASSIGN_OR_RETURN(const StandIn stand_in,
                             FindStandIn(model, {.balls = balls}, work));
  return StandInBallMass(stand_in, stand_in.draws ? *stand_in.draws : model,
                         balls, work);
}

absl::StatusOr<BallMasses> StandInBallMass(const StandIn& stand_in,
                                           const Measure& draws,
                                           const Balls& balls, Work& work) {
  BallMasses found;
  if (stand_in.IsSliced()) {
    LOCALMASS_ASSIGN_OR_RETURN(
        found.masses, SlicedMasses(stand_in, Broadcast(balls.center)[0],
                                   stand_in.radii, work));
  } else {
    LOCALMASS_ASSIGN_OR_RETURN(found,
                               ComputeBallMass(draws, balls, work.context()));
  }
  if (stand_in.is_undetermined) {
    std::ranges::for_each(found.masses, Withhold);
    WarnOfUndetermined(stand_in, work);
  } else {
    PassOn(found.warnings, work);
  }
  for (BallMass& ball : found.masses)
    QualifyCount(stand_in, Broadcast(balls.center)[0], ball, work);
  found.method = stand_in.method;
  return found;
}

absl::StatusOr<MassIndex> ModelMassIndex(const Measure& model,
                                         const Values& center, Work& work) {
  LOCALMASS_ASSIGN_OR_RETURN(
      const StandIn stand_in,
      FindStandIn(model, {.balls = {center}, .needs_limit = true}, work));
  MassIndex index{.basis = Basis::kStatistical, .dimension = model.dimension()};
  if (stand_in.IsSliced()) {
    index = stand_in.sliced->IndexAt(Broadcast(center)[0]);
  } else if (!stand_in.is_undetermined && stand_in.missing_share == 0) {
    LOCALMASS_ASSIGN_OR_RETURN(
        index, DeriveMassIndex(*stand_in.draws, center, work.context()));
    PassOn(index.warnings, work);
  }
  if (index.regime == Regime::kUndetermined) WarnOfUndetermined(stand_in, work);
  index.derivation.insert(
      index.derivation.begin(),
      absl::StrCat("The evidence is ", stand_in.method, "."));
  return index;
}

absl::StatusOr<ReKlBounds> ModelReKlBounds(const Measure& target,
                                           const Measure& approximation,
                                           const Balls& balls, double alpha,
                                           Work& work) {
  Balls chosen = balls;
  Context context = work.context();
  std::array sides = {ComparedSide{target}, ComparedSide{approximation}};
  for (ComparedSide& side : sides) {
    LOCALMASS_ASSIGN_OR_RETURN(
        side, PrepareSide(side.measure, chosen, context, work));
    if (side.IsSliced())
      chosen = {balls.center, side.stand_in->radii, balls.norm};
    // Two models must not share their random numbers.
    context.seed = ~context.seed;
  }
  // The errors that count are added below.
  context.relative_tolerance = 0.5;
  LOCALMASS_ASSIGN_OR_RETURN(
      ReKlBounds answer, ComputeReKlBounds(sides[0].measure, sides[1].measure,
                                           chosen, alpha, context));
  PassOn(answer.warnings, work);
  const double center = Broadcast(balls.center)[0];
  Values errors(answer.balls.size());
  LOCALMASS_RETURN_IF_ERROR(TakeModelsMasses(
      sides[0], &ReKlAtRadius::target, center, answer.balls, errors, work));
  LOCALMASS_RETURN_IF_ERROR(
      TakeModelsMasses(sides[1], &ReKlAtRadius::approximation, center,
                       answer.balls, errors, work));
  for (size_t k = 0; k < errors.size(); ++k) {
    ReKlAtRadius& ball = answer.balls[k];
    const std::array masses = {&ball.target, &ball.approximation};
    const std::array directions = {&ball.approximation_to_target,
                                   &ball.target_to_approximation};
    for (size_t base = 0; base < 2; ++base) {
      double error = errors[k];
      if (alpha > kHighestForgivingAlpha) {
        LOCALMASS_ASSIGN_OR_RETURN(
            const bool is_unseen,
            HasMassPastSlices(sides[base], sides[1 - base].measure, center,
                              *masses[1 - base], work));
        if (is_unseen) {
          error = kInfinity;
          work.Warn(
              "TOLERANCE_NOT_MET",
              "At this order, a divergence depends on the model's density past "
              "its last slice, and so has no error bound. Try a lower alpha.");
        }
      }
      Widen(error, masses[base]->log_mass, alpha, *directions[base]);
    }
    if (std::isinf(errors[k])) {
      WithholdBounds(ball);
    } else if (errors[k] > 0) {
      ball.log_mass_ratio = LogRatioOfEstimates(ball.target.log_mass,
                                                ball.approximation.log_mass);
    }
  }
  LOCALMASS_RETURN_IF_ERROR(QualifyLimits(sides, balls.center, answer, work));
  for (const ComparedSide& side : sides) {
    if (side.stand_in)
      absl::StrAppend(&answer.method, "; ", side.stand_in->method);
  }
  return answer;
}

}  // namespace localmass::core
