#ifndef LOCALMASS_CLIENT_IO_DRAWS_BOX_H_
#define LOCALMASS_CLIENT_IO_DRAWS_BOX_H_

#include <cstdint>
#include <vector>

#include "absl/types/span.h"

namespace localmass::io {

// Evenly spaced indices along one axis.
struct IndexRange {
  int64_t first = 0;
  int64_t count = 1;
  int64_t step = 1;
};

// Some elements of an array, with a range for each of its axes.
using Box = std::vector<IndexRange>;

Box WholeBox(absl::Span<const int64_t> shape);
std::vector<int64_t> ExtentsOf(const Box& box);

// How many elements apart the neighbors along each axis are stored.
std::vector<int64_t> StridesOf(absl::Span<const int64_t> shape,
                               bool column_major = false);

// The box's elements in row-major order, by their places in that of the array.
std::vector<int64_t> OffsetsIn(absl::Span<const int64_t> shape, const Box& box);

bool Overlap(const Box& one, const Box& other);

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_DRAWS_BOX_H_
