#include "core/numerics/count_kernels.h"

#include <algorithm>
#include <array>
#include <cmath>

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/numerics/count_kernels.cc"
#include "hwy/foreach_target.h"
// This must follow foreach_target.h.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace localmass::core::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<double, 8>;
using Vector = hn::Vec<Tag>;
constexpr Tag kTag;
constexpr size_t kEdgesAtOnce = 4;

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

// Counts below four edges, and moves the values that are below the first to the
// front, as only they can be below a lower one.
HWY_INLINE std::array<size_t, kEdgesAtOnce> Sieve(
    absl::Span<double> values, std::array<double, kEdgesAtOnce> edges) {
  std::array<size_t, kEdgesAtOnce> counts = {};
  double* const data = values.data();
  size_t i = 0;
  for (; i + hn::Lanes(kTag) <= values.size(); i += hn::Lanes(kTag)) {
    const Vector x = hn::LoadU(kTag, data + i);
    const auto lowest = hn::Lt(x, hn::Set(kTag, edges[0]));
    hn::StoreU(hn::Compress(x, lowest), kTag, data + counts[0]);
    counts[0] += hn::CountTrue(kTag, lowest);
    counts[1] += hn::CountTrue(kTag, hn::Lt(x, hn::Set(kTag, edges[1])));
    counts[2] += hn::CountTrue(kTag, hn::Lt(x, hn::Set(kTag, edges[2])));
    counts[3] += hn::CountTrue(kTag, hn::Lt(x, hn::Set(kTag, edges[3])));
  }
  for (; i < values.size(); ++i) {
    const double x = data[i];
    data[counts[0]] = x;
    counts[0] += static_cast<size_t>(x < edges[0]);
    counts[1] += static_cast<size_t>(x < edges[1]);
    counts[2] += static_cast<size_t>(x < edges[2]);
    counts[3] += static_cast<size_t>(x < edges[3]);
  }
  return counts;
}

void CountBelowOnTarget(absl::Span<double> values,
                        absl::Span<const double> edges, int64_t* counts) {
  for (size_t end = edges.size(); end > 0 && !values.empty();) {
    const size_t begin = end - std::min(end, kEdgesAtOnce);
    std::array<double, kEdgesAtOnce> group = {};
    std::copy(edges.begin() + begin, edges.begin() + end, group.begin());
    const std::array<size_t, kEdgesAtOnce> found = Sieve(values, group);
    for (size_t k = begin; k < end; ++k)
      counts[k] += static_cast<int64_t>(found[k - begin]);
    values = values.first(found[0]);
    end = begin;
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

void CountBelow(absl::Span<double> values, absl::Span<const double> edges,
                int64_t* counts) {
  HWY_DYNAMIC_DISPATCH(CountBelowOnTarget)(values, edges, counts);
}

}  // namespace localmass::core
#endif  // HWY_ONCE
