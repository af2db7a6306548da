#include "client/io/draws/box_reader.h"

#include <algorithm>

namespace localmass::io {
namespace {

constexpr int64_t kBytesBetweenReleases = 16 << 20;

}  // namespace

BoxReader::BoxReader(const FileBytes& data, NumberType type,
                     absl::Span<const int64_t> strides, const Box& box)
    : data_(data), type_(type) {
  const auto size = static_cast<int64_t>(type.bytes);
  int64_t widest = 0;
  for (size_t axis = box.size(); axis-- > 0;) {
    origin_ += box[axis].first * strides[axis] * size;
    if (box[axis].count == 1) continue;
    const Walk walk = {box[axis].count, box[axis].step * strides[axis] * size};
    moves_on_ = moves_on_ && (walk.bytes == 0 || walk.bytes > widest);
    widest = std::max(widest, walk.bytes);
    Walk* inner = fastest_first_.empty() ? nullptr : &fastest_first_.back();
    if (inner != nullptr && walk.bytes == inner->count * inner->bytes) {
      inner->count *= walk.count;
    } else {
      fastest_first_.push_back(walk);
    }
  }
  if (fastest_first_.empty()) fastest_first_.push_back({1, size});
}

void BoxReader::Read(int64_t first, absl::Span<double> values) {
  const auto size = static_cast<int64_t>(type_.bytes);
  const Walk inner = fastest_first_[0];
  const int64_t longest = kBytesBetweenReleases / (inner.bytes + 1) + 1;
  const absl::string_view bytes = data_.view();
  while (!values.empty()) {
    int64_t start = origin_;
    int64_t rest = first;
    for (const Walk& walk : fastest_first_) {
      start += rest % walk.count * walk.bytes;
      rest /= walk.count;
    }
    const int64_t count = std::min(
        {std::ssize(values), inner.count - first % inner.count, longest});
    if (inner.bytes == size) {
      type_.decode(bytes.substr(start, count * size), values.data());
    } else if (inner.bytes == 0) {
      type_.decode(bytes.substr(start, size), values.data());
      std::fill_n(values.data() + 1, count - 1, values[0]);
    } else {
      for (int64_t i = 0; i < count; ++i)
        type_.decode(bytes.substr(start + i * inner.bytes, size), &values[i]);
    }
    first += count;
    values.remove_prefix(count);
    lowest_ = std::min(lowest_, start);
    highest_ = std::max(highest_, start + (count - 1) * inner.bytes + size);
    if (moves_on_ && highest_ - lowest_ > kBytesBetweenReleases) Release();
  }
}

void BoxReader::Release() {
  data_.Release(lowest_, highest_);
  lowest_ = INT64_MAX;
  highest_ = 0;
}

}  // namespace localmass::io
