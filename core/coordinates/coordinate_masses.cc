// The public call: it checks the balls, and picks by the kind of evidence.

#include "localmass/core/coordinate_masses.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "core/coordinates/by_law.h"
#include "core/coordinates/by_marginal.h"
#include "core/derived/derived_mass.h"
#include "core/draws/draws_mass.h"
#include "core/exec/field_error.h"
#include "core/exec/input_checks.h"
#include "core/exec/status_macros.h"
#include "core/front/model_calls.h"
#include "core/mass/known_mass.h"
#include "core/measure/structure.h"
#include "core/naming/variable_check.h"
#include "core/posterior/components.h"
#include "core/user_model/stand_in.h"

namespace localmass::core {
namespace {

// The answer's lists must fit in a message.
constexpr double kMostAnswers = 2.5e8;

absl::Status CheckCoordinateBalls(const CoordinateBalls& balls,
                                  int64_t dimension) {
  LOCALMASS_RETURN_IF_ERROR(CheckPoint("center", balls.center, dimension));
  if (balls.radii.empty())
    return FieldError("radii", " is empty; it must have a radius");
  LOCALMASS_RETURN_IF_ERROR(CheckValues("radii", balls.radii, Rule::kRadius));
  if (static_cast<double>(dimension) * static_cast<double>(balls.radii.size()) >
      kMostAnswers) {
    return FieldError(
        "radii", " has ", balls.radii.size(), " values for each of ", dimension,
        " coordinates; one call gives at most ", kMostAnswers, " masses");
  }
  if (!balls.group_axis) return absl::OkStatus();
  if (balls.variables.empty()) {
    return FieldError("group_axis",
                      " is given; it needs a measure whose variables give the "
                      "arrays' shapes");
  }
  return CheckVariablesCover("measure.variables", balls.variables, dimension);
}

absl::StatusOr<CoordinateMasses> MassesOfModel(const Measure& model,
                                               const CoordinateBalls& balls,
                                               Work& work) {
  // Slices reach much smaller balls than draws do, but serve one coordinate a
  // run.
  ModelQuestion question = {.needs_draws = true};
  if (model.dimension() == 1) question = {.balls = {balls.center, balls.radii}};
  LOCALMASS_ASSIGN_OR_RETURN(StandIn stand_in,
                             FindStandIn(model, question, work));
  if (model.dimension() > 1) stand_in.rough_log_mass = nullptr;
  LOCALMASS_ASSIGN_OR_RETURN(
      CoordinateMasses found,
      MassesByMarginal(
          stand_in.IsSliced() ? model : *stand_in.draws, balls,
          [&](const Measure& marginal, const Balls& own) {
            return StandInBallMass(stand_in, marginal, own, work);
          },
          work));
  found.undetermined = stand_in.is_undetermined;
  found.method = stand_in.method;
  return found;
}

absl::StatusOr<CoordinateMasses> MassesOfAny(const Measure& given,
                                             const CoordinateBalls& balls,
                                             Work& work) {
  if (As<ModelNode>(given)) return MassesOfModel(given, balls, work);
  const auto by_marginal = [&](const Measure& measure, const auto& method) {
    return MassesByMarginal(
        measure, balls,
        [&](const Measure& marginal, const Balls& own) {
          return method(marginal, own, work);
        },
        work);
  };
  if (As<DerivedNode>(given)) return by_marginal(given, DerivedBallMass);
  LOCALMASS_ASSIGN_OR_RETURN(const Measure measure,
                             ForMarginals(given, work.context()));
  WarnOfPosteriors(measure, work, /*jointly=*/balls.group_axis.has_value());
  if (As<DrawsNode>(measure))
    return by_marginal(WithoutCopies(measure), DrawsBallMass);
  if (balls.group_axis || As<PosteriorNode>(measure))
    return by_marginal(measure, KnownBallMass);
  LOCALMASS_RETURN_IF_ERROR(CheckCoordinateLaws("measure", measure));
  return MassesByLaw(measure, balls, work);
}

}  // namespace

absl::StatusOr<CoordinateMasses> ComputeCoordinateMasses(
    const Measure& measure, const CoordinateBalls& balls,
    const Context& context) {
  LOCALMASS_RETURN_IF_ERROR(CheckContext(context));
  LOCALMASS_RETURN_IF_ERROR(CheckCoordinateBalls(balls, measure.dimension()));
  Work work(context);
  LOCALMASS_ASSIGN_OR_RETURN(CoordinateMasses found,
                             MassesOfAny(measure, balls, work));
  found.warnings = work.TakeWarnings();
  return found;
}

}  // namespace localmass::core
