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

// Four edges share each load.
void CountBelowOnTarget(absl::Span<const double> values,
                        absl::Span<const double> edges, int64_t* counts) {
  const size_t whole = values.size() - values.size() % hn::Lanes(kTag);
  const Vector one = hn::Set(kTag, 1);
  for (size_t first = 0; first < edges.size(); first += 4) {
    const auto edge = [&](size_t k) HWY_ATTR {
      return hn::Set(kTag, edges[std::min(first + k, edges.size() - 1)]);
    };
    const Vector edge_a = edge(0);
    const Vector edge_b = edge(1);
    const Vector edge_c = edge(2);
    const Vector edge_d = edge(3);
    Vector a = hn::Zero(kTag);
    Vector b = a;
    Vector c = a;
    Vector d = a;
    for (size_t i = 0; i < whole; i += hn::Lanes(kTag)) {
      const Vector x = hn::LoadU(kTag, &values[i]);
      a = hn::IfThenElse(hn::Lt(x, edge_a), hn::Add(a, one), a);
      b = hn::IfThenElse(hn::Lt(x, edge_b), hn::Add(b, one), b);
      c = hn::IfThenElse(hn::Lt(x, edge_c), hn::Add(c, one), c);
      d = hn::IfThenElse(hn::Lt(x, edge_d), hn::Add(d, one), d);
    }
    const std::array sums = {Sum(a), Sum(b), Sum(c), Sum(d)};
    for (size_t k = first; k < std::min(first + 4, edges.size()); ++k) {
      counts[k] += static_cast<int64_t>(sums[k - first]);
      for (size_t i = whole; i < values.size(); ++i)
        counts[k] += values[i] < edges[k] ? 1 : 0;
    }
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

void CountBelow(absl::Span<const double> values, absl::Span<const double> edges,
                int64_t* counts) {
  HWY_DYNAMIC_DISPATCH(CountBelowOnTarget)(values, edges, counts);
}

}  // namespace localmass::core
#endif  // HWY_ONCE
