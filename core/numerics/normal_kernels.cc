#include "core/numerics/normal_kernels.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/numerics/normal_kernels.cc"
#include "hwy/foreach_target.h"
// These must follow foreach_target.h.
#include "hwy/contrib/math/math-inl.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace localmass::core::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<double, kNormalLanes>;
using Vector = hn::Vec<Tag>;
constexpr Tag kTag;

HWY_INLINE Vector All(double value) { return hn::Set(kTag, value); }
HWY_INLINE Vector Read(const double* from) { return hn::LoadU(kTag, from); }
HWY_INLINE void AddTo(Vector value, double* to) {
  hn::StoreU(hn::Add(value, Read(to)), kTag, to);
}

HWY_INLINE Vector Energy(const NormalSpan& laws, size_t i, const LinePoint& x) {
  const Vector offset = hn::Add(hn::Sub(All(x.base.high), Read(laws.locs + i)),
                                All(x.base.low + x.step));
  const Vector z = hn::Min(
      hn::Abs(hn::Mul(offset, Read(laws.inverse_scales + i))), All(1e150));
  return hn::Mul(All(0.5), hn::Mul(z, z));
}

double LeastEnergyOnTarget(const NormalSpan& laws, const LinePoint& x) {
  Vector least = All(1e300);
  for (size_t i = 0; i < laws.count; i += hn::Lanes(kTag)) {
    least = hn::Min(least, Energy(laws, i, x));
  }
  return hn::GetLane(hn::MinOfLanes(kTag, least));
}

double SumDensitiesOnTarget(const NormalSpan& laws, const LinePoint& x,
                            double shift) {
  constexpr size_t kBlock = 256;  // Short sums keep the rounding small.
  long double total = 0;
  for (size_t first = 0; first < laws.count; first += kBlock) {
    Vector sum = All(0);
    const size_t end = std::min(first + kBlock, laws.count);
    for (size_t i = first; i < end; i += hn::Lanes(kTag)) {
      // The limits keep clear of subnormal numbers, and of the overflow that a
      // fused rounding of a huge energy could bring.
      const Vector power = hn::Min(
          hn::Max(hn::Sub(All(shift), Energy(laws, i, x)), All(-300)), All(1));
      sum = hn::MulAdd(
          hn::Mul(Read(laws.weights + i), Read(laws.inverse_scales + i)),
          hn::Exp(kTag, power), sum);
    }
    total += hn::GetLane(hn::SumOfLanes(kTag, sum));
  }
  return static_cast<double>(total);
}

void SpreadOnGridOnTarget(const NormalSpan& laws, const NormalGrid& grid,
                          double reach, double* node_weights) {
  const auto lanes = static_cast<int64_t>(hn::Lanes(kTag));
  const auto stride = static_cast<double>(lanes);
  const double per_node = 1 / grid.spacing;
  const double own_variance = Square(grid.scale * per_node);
  // One law's bell, in units of the spacing. A batch is prepared ahead, so that
  // no step waits for the divisions and exponentials of its own law.
  struct Bell {
    std::array<double, kNormalLanes> values, rising, falling;
    int64_t node, steps;
  };
  std::array<Bell, 32> bells;
  std::array<double, bells.size()> rates, heights, offsets;
  for (size_t first = 0; first < laws.count; first += bells.size()) {
    const size_t count = std::min(bells.size(), laws.count - first);
    for (size_t k = 0; k < count; ++k) {
      const double variance =
          Square(per_node / laws.inverse_scales[first + k]) - own_variance;
      const double width = std::sqrt(variance);
      const double loc = laws.locs[first + k];
      rates[k] = -0.5 / variance;
      heights[k] = laws.weights[first + k] * -2 * rates[k] * width *
                   (std::numbers::inv_sqrtpi / std::numbers::sqrt2);
      bells[k].node =
          static_cast<int64_t>((loc - grid.origin) * per_node) / lanes * lanes;
      bells[k].steps = static_cast<int64_t>(reach * width / stride) + 1;
      // The node's place is exact, and so nothing of `loc` is lost.
      offsets[k] = (grid.origin +
                    static_cast<double>(bells[k].node) * grid.spacing - loc) *
                   per_node;
    }
    for (size_t k = 0; k < count; ++k) {
      const Vector u = hn::Add(hn::Iota(kTag, 0.0), All(offsets[k]));
      const Vector rate = All(rates[k]);
      const Vector slope = All(rates[k] * stride);
      hn::StoreU(
          hn::Mul(All(heights[k]), hn::Exp(kTag, hn::Mul(rate, hn::Mul(u, u)))),
          kTag, bells[k].values.data());
      hn::StoreU(
          hn::Exp(kTag, hn::Mul(slope, hn::MulAdd(All(2), u, All(stride)))),
          kTag, bells[k].rising.data());
      hn::StoreU(
          hn::Exp(kTag, hn::Mul(slope, hn::MulAdd(All(-2), u, All(stride)))),
          kTag, bells[k].falling.data());
    }
    // The ratio of neighbouring values changes by a constant factor.
    for (size_t k = 0; k < count; ++k) {
      Vector above = Read(bells[k].values.data());
      Vector below = above;
      Vector up = Read(bells[k].rising.data());
      Vector down = Read(bells[k].falling.data());
      const Vector change = hn::Mul(up, down);
      double* middle = node_weights + bells[k].node;
      AddTo(above, middle);
      const int64_t last = bells[k].steps * lanes;
      for (int64_t j = lanes; j <= last; j += lanes) {
        above = hn::Mul(above, up);
        below = hn::Mul(below, down);
        up = hn::Mul(up, change);
        down = hn::Mul(down, change);
        AddTo(above, middle + j);
        AddTo(below, middle - j);
      }
    }
  }
}

}  // namespace
}  // namespace localmass::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace localmass::core {

HWY_EXPORT(LeastEnergyOnTarget);
HWY_EXPORT(SumDensitiesOnTarget);
HWY_EXPORT(SpreadOnGridOnTarget);

double LeastEnergy(const NormalSpan& laws, const LinePoint& x) {
  return HWY_DYNAMIC_DISPATCH(LeastEnergyOnTarget)(laws, x);
}

double SumDensities(const NormalSpan& laws, const LinePoint& x, double shift) {
  return HWY_DYNAMIC_DISPATCH(SumDensitiesOnTarget)(laws, x, shift);
}

void SpreadOnGrid(const NormalSpan& laws, const NormalGrid& grid, double reach,
                  double* node_weights) {
  HWY_DYNAMIC_DISPATCH(SpreadOnGridOnTarget)(laws, grid, reach, node_weights);
}

}  // namespace localmass::core
#endif  // HWY_ONCE
