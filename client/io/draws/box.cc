#include "client/io/draws/box.h"

#include <algorithm>
#include <utility>

#include "client/io/draws/variable.h"

namespace localmass::io {
namespace {

bool ShareAnIndex(IndexRange shorter, IndexRange longer) {
  if (shorter.count > longer.count) std::swap(shorter, longer);
  // From where the longer one starts, until the remainders repeat.
  const int64_t start =
      std::max<int64_t>(longer.first - shorter.first, 0) / shorter.step;
  for (int64_t i = start; i < shorter.count && i <= start + longer.step; ++i) {
    const int64_t distance = shorter.first + i * shorter.step - longer.first;
    if (distance / longer.step >= longer.count) break;
    if (distance >= 0 && distance % longer.step == 0) return true;
  }
  return false;
}

}  // namespace

Box WholeBox(absl::Span<const int64_t> shape) {
  Box box;
  for (const int64_t extent : shape) box.push_back({0, extent});
  return box;
}

std::vector<int64_t> ExtentsOf(const Box& box) {
  std::vector<int64_t> extents;
  extents.reserve(box.size());
  for (const IndexRange& range : box) extents.push_back(range.count);
  return extents;
}

std::vector<int64_t> StridesOf(absl::Span<const int64_t> shape,
                               bool column_major) {
  std::vector<int64_t> strides(shape.size());
  int64_t stride = 1;
  for (size_t i = 0; i < shape.size(); ++i) {
    const size_t axis = column_major ? i : shape.size() - 1 - i;
    strides[axis] = stride;
    stride = Product({stride, shape[axis]});
  }
  return strides;
}

std::vector<int64_t> OffsetsIn(absl::Span<const int64_t> shape,
                               const Box& box) {
  std::vector<int64_t> offsets = {0};
  for (size_t axis = 0; axis < box.size(); ++axis) {
    const IndexRange& range = box[axis];
    std::vector<int64_t> finer;
    finer.reserve(offsets.size() * range.count);
    for (const int64_t offset : offsets) {
      for (int64_t i = 0; i < range.count; ++i)
        finer.push_back(offset * shape[axis] + range.first + i * range.step);
    }
    offsets = std::move(finer);
  }
  return offsets;
}

bool Overlap(const Box& one, const Box& other) {
  for (size_t axis = 0; axis < one.size(); ++axis) {
    if (!ShareAnIndex(one[axis], other[axis])) return false;
  }
  return true;
}

}  // namespace localmass::io
