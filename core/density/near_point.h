#ifndef CORE_DENSITY_NEAR_POINT_H_
#define CORE_DENSITY_NEAR_POINT_H_

#include <string>
#include <vector>

#include "absl/types/span.h"
#include "core/density/likelihood.h"

namespace localmass::core {

// What a likelihood's factors do around one point, as the theorems on updating
// ask.
struct NearPoint {
  static NearPoint Of(const Likelihood& likelihood,
                      absl::Span<const double> point);

  // The power-log factors that are centered here, together.
  double power = 0;
  double log_power = 0;
  bool behind_wall = false;
  // Of the hard walls that pass smoothly through the point.
  std::vector<Values> wall_normals;
  bool on_wall_by_rounding = false;
  // A formula or a wall does something here that no theorem covers.
  bool opaque = false;
  std::vector<std::string> words;  // A sentence for each factor.
};

}  // namespace localmass::core

#endif  // CORE_DENSITY_NEAR_POINT_H_
