#ifndef CORE_PREPARE_INDEPENDENT_COORDINATES_H_
#define CORE_PREPARE_INDEPENDENT_COORDINATES_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "core/family/line_measure.h"
#include "localmass/core/measure.h"

namespace localmass::core {

// The coordinates of a coordinatewise measure, or of a product of such. It
// refers to the measure, which must outlive it.
class IndependentCoordinates {
 public:
  // Absent where some coordinates depend on one another.
  static std::optional<IndependentCoordinates> Of(const Measure& measure);

  bool HaveOneLaw() const;
  LineMeasure LawAt(int64_t coordinate) const;

 private:
  struct Run {
    int64_t first;
    const Measure* measure;
  };

  bool Add(const Measure& measure, int64_t first);

  std::vector<Run> runs_;
};

}  // namespace localmass::core

#endif  // CORE_PREPARE_INDEPENDENT_COORDINATES_H_
