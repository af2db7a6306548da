#include "client/parts/coordinate_source.h"

#include "client/parts/variables.h"

namespace localmass::parts {

absl::StatusOr<v1::Measure> TakeWhole(const CoordinateSource& source) {
  absl::StatusOr<v1::Measure> whole = source.Take({{0, source.dimension()}});
  if (whole.ok()) AddVariables(source.variables(), *whole);
  return whole;
}

}  // namespace localmass::parts
