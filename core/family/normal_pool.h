#ifndef CORE_FAMILY_NORMAL_POOL_H_
#define CORE_FAMILY_NORMAL_POOL_H_

#include <vector>

#include "absl/types/span.h"
#include "core/family/line_measure.h"
#include "core/family/normal_band.h"

namespace localmass::core {

// Gathers weighted normal laws into one law, whose density and masses take a
// time that hardly grows with their number.
class NormalPool {
 public:
  // Makes room for laws of these scales.
  void Reserve(absl::Span<const double> scales);

  // False, and nothing is added, where the numbers are too extreme for sums
  // outside the logarithm.
  bool TryAdd(double loc, double scale, double weight);

  void AddTo(LineMeasure& line) &&;

 private:
  std::vector<NormalList> bands_;  // By the binary exponent of the scale.
};

}  // namespace localmass::core

#endif  // CORE_FAMILY_NORMAL_POOL_H_
