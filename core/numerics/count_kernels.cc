#include "core/numerics/count_kernels.h"

#include <algorithm>
#include <array>
#include <cmath>

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/numerics/count_kernels.cc"
#include "hwy/foreach_target.h"
// These must follow foreach_target.h.
#include "hwy/cache_control.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace localmass::core::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
constexpr size_t kMostLanes = 8;
constexpr size_t kEdgesAtOnce = 4;
constexpr size_t kBlockSize = 1024;
using Tag = hn::CappedTag<double, kMostLanes>;
using Vector = hn::Vec<Tag>;
constexpr Tag kTag;

HWY_INLINE double Sum(Vector x) { return hn::GetLane(hn::SumOfLanes(kTag, x)); }

bool AreBoundedAndChangingOnTarget(absl::Span<const double> values,
                                   double limit, size_t lag) {
  const auto is_good = [&](size_t i) {
    return std::abs(values[i]) <= limit &&
           (i < lag || values[i] != values[i - lag]);
  };
  size_t i = 0;
  for (; i < std::min(lag, values.size()); ++i) {
    if (!is_good(i)) return false;
  }
  for (; i + hn::Lanes(kTag) <= values.size(); i += hn::Lanes(kTag)) {
    const Vector x = hn::LoadU(kTag, &values[i]);
    const auto good = hn::AndNot(hn::Eq(x, hn::LoadU(kTag, &values[i - lag])),
                                 hn::Le(hn::Abs(x), hn::Set(kTag, limit)));
    if (!hn::AllTrue(kTag, good)) return false;
  }
  for (; i < values.size(); ++i) {
    if (!is_good(i)) return false;
  }
  return true;
}

void AbsoluteOffsetsOnTarget(const double* values, double center,
                             absl::Span<double> out) {
  size_t i = 0;
  for (; i + hn::Lanes(kTag) <= out.size(); i += hn::Lanes(kTag)) {
    hn::StoreU(
        hn::Abs(hn::Sub(hn::LoadU(kTag, values + i), hn::Set(kTag, center))),
        kTag, &out[i]);
  }
  for (; i < out.size(); ++i) out[i] = std::abs(values[i] - center);
}

// For each mask, the lanes that it has set, four bits each.
constexpr auto kSetLanes = [] {
  std::array<uint64_t, 1 << kMostLanes> table = {};
  for (size_t mask = 0; mask < table.size(); ++mask) {
    for (size_t lane = kMostLanes; lane-- > 0;) {
      if ((mask >> lane & 1) != 0) table[mask] = table[mask] << 4 | lane;
    }
  }
  return table;
}();

// Returns how many lanes it kept. Highway 1.0's Compress copies its table on
// every call, and takes ten times as long.
HWY_INLINE size_t StoreKept(Vector x, hn::Mask<Tag> kept, double* out) {
  constexpr hn::RebindToUnsigned<Tag> kBits;
  std::array<uint8_t, 8> mask = {};
  hn::StoreMaskBits(kTag, kept, mask.data());
  const auto lanes = hn::And(hn::Shr(hn::Set(kBits, kSetLanes[mask[0]]),
                                     hn::ShiftLeft<2>(hn::Iota(kBits, 0))),
                             hn::Set(kBits, kMostLanes - 1));
  hn::StoreU(hn::TableLookupLanes(x, hn::IndicesFromVec(kTag, lanes)), kTag,
             out);
  return hn::CountTrue(kTag, kept);
}

// Counts whole vectors below the last four edges. Stores the values that are
// below all four, padded with infinity, and returns how many those are.
template <typename Read>
HWY_INLINE size_t Sieve(size_t size, Read read, absl::Span<const double> edges,
                        int64_t* counts, double* out) {
  const size_t first = edges.size() - std::min(edges.size(), kEdgesAtOnce);
  const auto edge = [&](size_t k) HWY_ATTR {
    return hn::Set(kTag, edges[std::min(first + k, edges.size() - 1)]);
  };
  const Vector lowest = edge(0);
  const Vector edge_a = edge(1);
  const Vector edge_b = edge(2);
  const Vector edge_c = edge(3);
  const Vector one = hn::Set(kTag, 1);
  Vector a = hn::Zero(kTag);
  Vector b = a;
  Vector c = a;
  size_t kept = 0;
  for (size_t i = 0; i < size; i += hn::Lanes(kTag)) {
    const Vector x = read(i);
    a = hn::IfThenElse(hn::Lt(x, edge_a), hn::Add(a, one), a);
    b = hn::IfThenElse(hn::Lt(x, edge_b), hn::Add(b, one), b);
    c = hn::IfThenElse(hn::Lt(x, edge_c), hn::Add(c, one), c);
    kept += StoreKept(x, hn::Lt(x, lowest), out + kept);
  }
  hn::StoreU(hn::Set(kTag, HUGE_VAL), kTag, out + kept);
  const std::array sums = {static_cast<double>(kept), Sum(a), Sum(b), Sum(c)};
  for (size_t k = first; k < edges.size(); ++k)
    counts[k] += static_cast<int64_t>(sums[k - first]);
  return kept;
}

template <typename Read>
HWY_INLINE void CountBlock(size_t size, Read read,
                           absl::Span<const double> edges, int64_t* counts) {
  alignas(64) std::array<double, kBlockSize + kMostLanes> rest;
  const auto read_rest = [&](size_t i)
                             HWY_ATTR { return hn::LoadU(kTag, &rest[i]); };
  size = Sieve(size, read, edges, counts, rest.data());
  while (size > 0 && edges.size() > kEdgesAtOnce) {
    edges.remove_suffix(kEdgesAtOnce);
    size = Sieve(size, read_rest, edges, counts, rest.data());
  }
}

void CountBelowOnTarget(absl::Span<const double> values,
                        std::optional<double> center,
                        absl::Span<const double> edges, int64_t* counts) {
  const size_t whole = values.size() - values.size() % hn::Lanes(kTag);
  const Vector origin = hn::Set(kTag, center.value_or(0));
  // Clears the sign, where the values are to be distances.
  const Vector sign = center ? hn::SignBit(kTag) : hn::Zero(kTag);
  for (size_t first = 0; first < whole; first += kBlockSize) {
    const double* block = &values[first];
    // The next block is fetched while this one is sieved.
    const double* next = block + std::min(kBlockSize, whole - first);
    const size_t ahead = whole - first >= 2 * kBlockSize ? 1 : 0;
    const auto read = [&](size_t i) HWY_ATTR {
      hwy::Prefetch(next + ahead * i);
      return hn::AndNot(sign, hn::Sub(hn::LoadU(kTag, block + i), origin));
    };
    CountBlock(next - block, read, edges, counts);
  }
  for (const double value : values.subspan(whole)) {
    const double x = center ? std::abs(value - *center) : value;
    for (size_t k = 0; k < edges.size(); ++k) counts[k] += x < edges[k] ? 1 : 0;
  }
}

}  // namespace
}  // namespace localmass::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace localmass::core {

HWY_EXPORT(AreBoundedAndChangingOnTarget);
HWY_EXPORT(AbsoluteOffsetsOnTarget);
HWY_EXPORT(CountBelowOnTarget);

bool AreBoundedAndChanging(absl::Span<const double> values, double limit,
                           size_t lag) {
  return HWY_DYNAMIC_DISPATCH(AreBoundedAndChangingOnTarget)(values, limit,
                                                             lag);
}

void AbsoluteOffsets(const double* values, double center,
                     absl::Span<double> out) {
  HWY_DYNAMIC_DISPATCH(AbsoluteOffsetsOnTarget)(values, center, out);
}

void CountBelow(absl::Span<const double> values, std::optional<double> center,
                absl::Span<const double> edges, int64_t* counts) {
  HWY_DYNAMIC_DISPATCH(CountBelowOnTarget)(values, center, edges, counts);
}

}  // namespace localmass::core
#endif  // HWY_ONCE
