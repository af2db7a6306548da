#include "client/parts/coordinate_source.h"

namespace localmass::parts {

absl::StatusOr<v1::Measure> TakeWhole(const CoordinateSource& source) {
  absl::StatusOr<v1::Measure> whole = source.Take({{0, source.dimension()}});
  if (!whole.ok()) return whole;
  for (const core::Variable& each : source.variables()) {
    v1::Variable& variable = *whole->add_variables();
    variable.set_name(each.name);
    variable.mutable_shape()->Add(each.shape.begin(), each.shape.end());
    variable.mutable_labels()->Add(each.labels.begin(), each.labels.end());
    variable.mutable_dimensions()->Add(each.dimensions.begin(),
                                       each.dimensions.end());
  }
  return whole;
}

}  // namespace localmass::parts
