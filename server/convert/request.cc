#include "server/convert/request.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace localmass::server {

core::Values ToCore(const google::protobuf::RepeatedField<double>& values) {
  return {values.begin(), values.end()};
}

core::Matrix ToCore(const v1::Matrix& matrix) {
  return {.rows = matrix.rows(),
          .columns = matrix.columns(),
          .values = ToCore(matrix.values())};
}

core::Balls ToCore(const v1::Balls& balls) {
  return {.center = ToCore(balls.center()),
          .radii = ToCore(balls.radii()),
          .norm = balls.norm() == v1::Balls::NORM_MAXIMUM
                      ? core::Norm::kMaximum
                      : core::Norm::kEuclidean,
          .automatic_radii = balls.automatic_radii()};
}

core::MassCurve ToCore(const v1::MassCurve& curve) {
  return {.dimension = curve.dimension(),
          .log_radii = ToCore(curve.log_radii()),
          .log_masses = ToCore(curve.log_masses())};
}

absl::StatusOr<core::Context> WithAccuracy(core::Context context,
                                           const v1::Accuracy& accuracy) {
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
