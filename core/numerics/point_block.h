#ifndef CORE_NUMERICS_POINT_BLOCK_H_
#define CORE_NUMERICS_POINT_BLOCK_H_

#include <cstddef>
#include <vector>

#include "absl/types/span.h"

namespace localmass::core {

// Some points of R^d, as offsets from one origin. So they differ from one
// another even in a ball that is narrower than the spacing of doubles.
struct PointBlock {
  size_t dimension() const { return origin.size(); }
  const double* Offsets(size_t coordinate) const {
    return offsets + coordinate * count;
  }
  double At(size_t coordinate, size_t point) const {
    return origin[coordinate] + Offsets(coordinate)[point];
  }
  PointBlock Coordinates(size_t first, size_t length) const {
    return {origin.subspan(first, length), Offsets(first), count};
  }
  // One point's coordinates.
  std::vector<double> Point(size_t point) const {
    std::vector<double> values(dimension());
    for (size_t j = 0; j < values.size(); ++j) values[j] = At(j, point);
    return values;
  }

  absl::Span<const double> origin;
  const double* offsets = nullptr;  // All of one coordinate, then the next.
  size_t count = 0;
};

}  // namespace localmass::core

#endif  // CORE_NUMERICS_POINT_BLOCK_H_
