#include "server/convert/request.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "server/convert/variables.h"

namespace localmass::server {

core::Values ToCore(const google::protobuf::RepeatedField<double>& values) {
  return {values.begin(), values.end()};
}

core::Matrix ToCore(const v1::Matrix& matrix) {
  return {.rows = matrix.rows(),
          .columns = matrix.columns(),
          .values = ToCore(matrix.values())};
}

core::Norm ToCore(v1::Balls::Norm norm) {
  return norm == v1::Balls::NORM_MAXIMUM ? core::Norm::kMaximum
                                         : core::Norm::kEuclidean;
}

core::Balls ToCore(const v1::Balls& balls) {
  return {.center = ToCore(balls.center()),
          .radii = ToCore(balls.radii()),
          .norm = ToCore(balls.norm()),
          .automatic_radii = balls.automatic_radii()};
}

core::MassCurve ToCore(const v1::MassCurve& curve) {
  return {.dimension = curve.dimension(),
          .log_radii = ToCore(curve.log_radii()),
          .log_masses = ToCore(curve.log_masses())};
}

core::AuditOptions AuditOptionsOf(const v1::AuditCoordinatesRequest& request) {
  core::AuditOptions options = {
      .target_variables = VariablesOf(request.target()),
      .approximation_variables = VariablesOf(request.approximation()),
      .center = ToCore(request.center()),
      .radius = ToCore(request.radius()),
      .every_coordinate = request.every_coordinate(),
      .joint = request.joint(),
      .plotted_findings = request.plotted_findings(),
      .corrected_draws = request.corrected_draws()};
  if (request.has_resolution()) options.resolution = request.resolution();
  if (request.has_alpha()) options.alpha = request.alpha();
  if (request.has_tolerated_factor()) {
    options.tolerated_factor = request.tolerated_factor();
  }
  if (request.has_max_findings()) options.max_findings = request.max_findings();
  if (request.has_coordinates_in_all_parts())
    options.coordinates_in_all_parts = request.coordinates_in_all_parts();
  return options;
}

core::CoordinateBalls BallsOf(
    const v1::ComputeCoordinateMassesRequest& request) {
  core::CoordinateBalls balls = {.center = ToCore(request.center()),
                                 .radii = ToCore(request.radii()),
                                 .norm = ToCore(request.norm())};
  if (request.has_group_axis()) {
    balls.group_axis = request.group_axis();
    balls.variables = VariablesOf(request.measure());
  }
  return balls;
}

absl::StatusOr<core::Context> WithAccuracy(core::Context context,
                                           const v1::Accuracy& accuracy) {
  context.seed = accuracy.seed();
  if (accuracy.has_relative_tolerance()) {
    context.relative_tolerance = accuracy.relative_tolerance();
  }
  if (accuracy.has_max_evaluations()) {
    // The core checks this too, but only after a matrix has drawn on it.
    if (accuracy.max_evaluations() <= 0) {
      return absl::InvalidArgumentError(
          absl::StrCat("accuracy.max_evaluations is ",
                       accuracy.max_evaluations(), "; it must be positive"));
    }
    context.max_evaluations =
        std::min(context.max_evaluations, accuracy.max_evaluations());
  }
  return context;
}

}  // namespace localmass::server
