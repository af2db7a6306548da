#ifndef CORE_POSTERIOR_LINE_SCAN_H_
#define CORE_POSTERIOR_LINE_SCAN_H_

#include <array>
#include <vector>

#include "absl/status/statusor.h"
#include "core/density/likelihood.h"
#include "core/family/line_measure.h"

namespace localmass::core {

// A place where a likelihood on the line has a zero, a pole or a jump. Doubles
// cannot follow it in, so within `reach` it goes on as it was seen to outside.
struct Break {
  // level + power * log(t / reach) + slope * t / reach, at a distance t.
  struct Trend {
    double level = kLogZero;
    double power = 0;
    double slope = 0;
  };

  double place = 0;
  double reach = 0;
  std::array<Trend, 2> sides;  // Below, then above.
};

struct LineFeatures {
  Landmarks landmarks;        // With the prior's own.
  std::vector<Break> breaks;  // In order.
};

// Looks over a likelihood on the line, wherever the prior has a density, for
// what quadrature must not miss.
absl::StatusOr<LineFeatures> ScanLine(const LineMeasure& prior,
                                      const Likelihood& likelihood, Work& work);

}  // namespace localmass::core

#endif  // CORE_POSTERIOR_LINE_SCAN_H_
