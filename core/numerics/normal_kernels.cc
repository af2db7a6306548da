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
#include "core/numerics/exp-inl.h"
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
HWY_INLINE void Write(Vector value, double* to) { hn::StoreU(value, kTag, to); }
HWY_INLINE void AddTo(Vector value, double* to) {
  Write(hn::Add(value, Read(to)), to);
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
          Exp(power), sum);
    }
    total += hn::GetLane(hn::SumOfLanes(kTag, sum));
  }
  return static_cast<double>(total);
}

// Some laws' bells, in units of the grid's spacing. A batch is prepared ahead,
// so that no step waits for the divisions and exponentials of its own law.
struct Bells {
  static constexpr size_t kCount = 32;
  using PerLaw = std::array<double, kCount>;
  using PerNode = std::array<double, kCount * kNormalLanes>;

  PerLaw nodes;    // The first node of the vector that holds the peak,
  PerLaw offsets;  // and its distance from the peak.
  PerLaw rates;    // The bell is height * exp(rate * distance^2).
  PerLaw heights;
  PerLaw reaches;
  PerLaw changes;  // Of the ratios, from one vector to the next.
  PerNode values;  // At the peak's vector.
  PerNode ratios;  // Of the next vector's values to those.
};

HWY_INLINE void Prepare(const NormalSpan& laws, const NormalGrid& grid,
                        double reach, Bells& bells) {
  const auto stride = static_cast<double>(hn::Lanes(kTag));
  const Vector per_node = All(1 / grid.spacing);
  for (size_t k = 0; k < laws.count; k += hn::Lanes(kTag)) {
    const Vector scale = hn::Div(per_node, Read(laws.inverse_scales + k));
    const Vector width = hn::Sqrt(
        hn::MulSub(scale, scale, All(Square(grid.scale / grid.spacing))));
    const Vector inverse = hn::Div(All(1), width);
    const Vector rate = hn::Mul(All(-0.5), hn::Mul(inverse, inverse));
    const Vector loc = hn::Mul(Read(laws.locs + k), per_node);
    const Vector origin = All(grid.origin / grid.spacing);
    const Vector node = hn::Mul(
        All(stride), hn::Floor(hn::Mul(hn::Sub(loc, origin), All(1 / stride))));
    Write(node, &bells.nodes[k]);
    // The node's place is exact, and so nothing of `loc` is lost.
    Write(hn::Sub(hn::Add(origin, node), loc), &bells.offsets[k]);
    Write(rate, &bells.rates[k]);
    Write(hn::Mul(hn::Mul(Read(laws.weights + k), inverse),
                  All(std::numbers::inv_sqrtpi / std::numbers::sqrt2)),
          &bells.heights[k]);
    Write(hn::MulAdd(All(reach), width, All(stride)), &bells.reaches[k]);
    Write(Exp(hn::Mul(rate, All(2 * stride * stride))), &bells.changes[k]);
  }
  for (size_t k = 0; k < laws.count; ++k) {
    const Vector u = hn::Add(hn::Iota(kTag, 0.0), All(bells.offsets[k]));
    const Vector rate = All(bells.rates[k]);
    Write(hn::Mul(All(bells.heights[k]), Exp(hn::Mul(rate, hn::Mul(u, u)))),
          &bells.values[k * kNormalLanes]);
    Write(Exp(hn::Mul(rate,
                      hn::MulAdd(All(2 * stride), u, All(stride * stride)))),
          &bells.ratios[k * kNormalLanes]);
  }
}

void SpreadOnGridOnTarget(const NormalSpan& laws, const NormalGrid& grid,
                          double reach, double* node_weights) {
  const auto lanes = static_cast<int64_t>(hn::Lanes(kTag));
  Bells bells;
  for (size_t first = 0; first < laws.count; first += Bells::kCount) {
    const size_t count = std::min(Bells::kCount, laws.count - first);
    Prepare({laws.locs + first, laws.inverse_scales + first,
             laws.weights + first, count},
            grid, reach, bells);
    for (size_t k = 0; k < count; ++k) {
      const Vector change = All(bells.changes[k]);
      Vector above = Read(&bells.values[k * kNormalLanes]);
      Vector below = above;
      Vector up = Read(&bells.ratios[k * kNormalLanes]);
      Vector down = hn::Div(change, up);
      double* middle = node_weights + static_cast<int64_t>(bells.nodes[k]);
      AddTo(above, middle);
      const auto last = static_cast<int64_t>(bells.reaches[k]);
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
