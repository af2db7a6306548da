#include "localmass/core/learning_coefficient.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <utility>

#include "absl/strings/str_format.h"
#include "core/exec/field_error.h"
#include "core/exec/input_checks.h"
#include "core/exec/status_macros.h"
#include "core/index/regimes.h"
#include "core/singular/conclusion.h"
#include "core/singular/confined_loss.h"
#include "core/singular/local_cooling.h"
#include "core/user_model/user_density.h"

namespace localmass::core {
namespace {

constexpr double kSmallestScale = 1e-30;
constexpr double kLargestScale = 1e30;

absl::StatusOr<std::unique_ptr<LogDensity>> MinusLossOf(
    const LossFormula& loss) {
  const int64_t count = std::ssize(loss.parameters);
  if (count < 1 || count > kMostModelDimensions) {
    return FieldError("loss.formula.parameters", " has ", count,
                      " names; it must have between 1 and ",
                      kMostModelDimensions);
  }
  absl::StatusOr<Program> program =
      Compile("text", loss.formula, loss.parameters, {});
  if (!program.ok()) return Within("loss.formula", program.status());
  return std::make_unique<FormulaLoss>(*std::move(program));
}

absl::StatusOr<std::unique_ptr<LogDensity>> MinusLossOf(
    const UserModel& model) {
  if (!model.lower.empty() || !model.upper.empty() || model.mapping ||
      model.start) {
    return FieldError(
        "loss.log_density",
        " has bounds, a mapping or a start; a loss takes none of them");
  }
  LOCALMASS_RETURN_IF_ERROR(
      Within("loss.log_density", FromLogDensity(model).status()));
  return std::make_unique<UserDensity>(model);
}

Tempering TemperingOf(const LocalCooling& run) {
  Tempering tempering{.scale = run.scale, .gradients = run.gradients};
  for (size_t k = 0; k < run.limit.trusted; ++k) {
    const CoolingLevel& level = run.cooling.levels[k];
    if (!(level.excess > 0)) continue;
    Estimate log_mass = level.log_mass;
    for (double* log : {&log_mass.value, &log_mass.lower, &log_mass.upper})
      *log = std::min(*log, 0.0);
    tempering.levels.push_back(
        {level.excess, MeanOfIslands(level.coefficients), log_mass,
         run.limit.HasFit() && k >= run.limit.first_fitted});
  }
  return tempering;
}

void ReportNoMinimum(const LocalCooling& run, Work& work) {
  std::string message =
      "The point is not a minimum of the loss, so it has no learning "
      "coefficient.";
  if (run.cooling.ending == Cooling::kFell) {
    absl::StrAppendFormat(
        &message, " At a distance of %.3g, the loss is lower by %.3g.",
        run.scale * run.cooling.distance_of_least, -run.cooling.least_excess);
  }
  if (run.limit.status == CoolingLimit::kSettled && !run.has_strayed) {
    const Estimate& found = run.limit.coefficient;
    absl::StrAppendFormat(&message,
                          " The point may be close to a minimum: where the "
                          "loss exceeds its value at the point by more than "
                          "%.2g, the estimate settles between %.3g and %.3g.",
                          run.cooling.levels[run.limit.trusted - 1].excess,
                          found.lower, found.upper);
  }
  work.Warn("NOT_A_MINIMUM", message);
}

void ConcludeFromRun(const LocalCooling& run, const ExactExponents& exact,
                     double asked_scale, MassIndex& index, Work& work) {
  if (exact.finding != ExactExponents::kNotMinimum)
    index.basis = Basis::kStatistical;
  if (exact.finding == ExactExponents::kNotMinimum ||
      run.cooling.ending == Cooling::kFell) {
    ReportNoMinimum(run, work);
    return;
  }
  if (run.has_strayed) {
    if (exact.finding == ExactExponents::kUpperBound)
      index.exponent_upper_bound = exact.coefficient;
    work.Warn(
        "UNDETERMINED",
        absl::StrFormat("Even at a scale of %.3g, the sampler moved away from "
                        "the point to another minimum. Try a smaller scale.",
                        run.scale));
    return;
  }
  if (run.scale < asked_scale) {
    work.Warn(
        "SCALE_REDUCED",
        absl::StrFormat(
            "At a scale of %.3g the sampler moved away from the point to a "
            "lower or more singular minimum, so the scale was reduced to %.3g.",
            asked_scale, run.scale));
  }
  ConcludeFromCooling(run.cooling, run.limit, exact, Sublevels::kOfLoss, index,
                      work);
}

absl::StatusOr<MassIndex> FindLearningCoefficient(const Loss& loss,
                                                  const Values& center,
                                                  Work& work) {
  if (!(loss.scale >= kSmallestScale && loss.scale <= kLargestScale))
    return BadValue("loss.scale", loss.scale, "lie between 1e-30 and 1e30");
  LOCALMASS_ASSIGN_OR_RETURN(
      const std::unique_ptr<LogDensity> minus_loss,
      std::visit([](const auto& function) { return MinusLossOf(function); },
                 loss.function));
  const bool is_formula = std::holds_alternative<LossFormula>(loss.function);
  LossAtPoint problem{.minus_loss = minus_loss.get(),
                      .point = Values(minus_loss->dimension()),
                      .is_callback = !is_formula};
  LOCALMASS_RETURN_IF_ERROR(
      CheckPoint("center", center, std::ssize(problem.point)));
  for (int64_t j = 0; j < std::ssize(problem.point); ++j)
    problem.point[j] = Broadcast(center)[j];
  LOCALMASS_ASSIGN_OR_RETURN(problem.level,
                             minus_loss->ValueAt(problem.point, work));
  if (problem.level == kLogZero)
    return FieldError("center",
                      " is a point where the loss has no finite value");

  ExactExponents exact;
  if (is_formula) {
    LOCALMASS_ASSIGN_OR_RETURN(
        exact,
        ExponentsOfLoss(static_cast<const FormulaLoss&>(*minus_loss).program(),
                        problem.point, work));
  }
  MassIndex index{.dimension = 1, .derivation = exact.derivation};
  if (exact.finding == ExactExponents::kConstant) {
    index.atom_mass = Exactly(1);
    ConcludeDegenerate(Regime::kAtom, index);
    return index;
  }
  const bool is_proved = exact.finding == ExactExponents::kProved;
  if (is_proved) ConcludeFromProof(exact, Sublevels::kOfLoss, index);
  if (is_proved && !loss.always_sample) return index;

  LOCALMASS_ASSIGN_OR_RETURN(const LocalCooling run,
                             CoolNearPoint(problem, loss.scale, work));
  index.tempering = TemperingOf(run);
  if (is_proved) {
    for (Tempering::Level& level : index.tempering->levels)
      level.fitted = false;
  } else {
    ConcludeFromRun(run, exact, loss.scale, index, work);
  }
  return index;
}

}  // namespace

absl::StatusOr<MassIndex> LearningCoefficient(const Loss& loss,
                                              const Values& center,
                                              const Context& context) {
  LOCALMASS_RETURN_IF_ERROR(CheckContext(context));
  Work work(context);
  absl::StatusOr<MassIndex> index = FindLearningCoefficient(loss, center, work);
  if (index.ok()) index->warnings = work.TakeWarnings();
  return index;
}

}  // namespace localmass::core
