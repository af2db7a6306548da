// In units of the scale, let the interval have its middle m from the mean and
// the radius h, so that its ends are a = m - h and b = m + h. The normal tail
// is exp(-z^2 / 2) R(z) for a slowly varying R, and b^2 - a^2 = 4 m h. So
//
//   a >= 0:  mass     = exp(-a^2 / 2) (R(a)  - exp(-2 m h) R(b)),
//   a <  0:  1 - mass = exp(-a^2 / 2) (R(-a) + exp(-2 m h) R(b)).
//
// The first factor is never formed in the first case, so nothing underflows.
// Both cancel for a short interval, where a series in h takes over.

#include "core/numerics/interval_kernels.h"

#include <array>
#include <limits>
#include <numbers>

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/numerics/interval_kernels.cc"
#include "hwy/foreach_target.h"
// These must follow foreach_target.h.
#include "core/numerics/exp-inl.h"
#include "hwy/contrib/math/math-inl.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace localmass::core::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<double, 8>;
using Vector = hn::Vec<Tag>;
constexpr Tag kTag;

constexpr double kFarthest = 1e100;
constexpr double kShortest = 1e-290;
// Below this h (1 + m), five terms of the series are exact to rounding. Above
// it, the closed forms lose at most a factor of 20 to cancellation.
constexpr double kLongestForSeries = 1.0 / 16;

// The Chebyshev fit of (z + 5) R(z) in t = (z - 5) / (z + 5), for all z >= 0,
// from the highest power down. mpmath's chebyfit gives it with an error
// of 4.3e-16.
constexpr double kPivot = 5;
constexpr std::array kScaledTail = {
    5.392100173719371e-10,   4.947336669721597e-09,  -5.2025032250268085e-09,
    -5.711796434984854e-08,  3.6240290289174393e-08, 4.196236622315215e-07,
    -3.3160315902947177e-07, -2.757305876450245e-06, 3.978326243548211e-06,
    1.6674640405053948e-05,  -4.976197383820404e-05, -5.9373446030001774e-05,
    0.0005448988931801902,   -0.0007978698884942293, -0.0029933767497392827,
    0.02079506686107183,     -0.06911863870764244,   0.16502036616646917,
    -0.3135331566712685,     0.4953056159700742,     -0.665382502890057,
    0.7691930497500625};

HWY_INLINE Vector All(double value) { return hn::Set(kTag, value); }

// R(z), given 1 / (z + 5). The odd and even powers run side by side.
HWY_INLINE Vector ScaledTail(Vector z, Vector inverse) {
  const Vector t = hn::Mul(hn::Sub(z, All(kPivot)), inverse);
  const Vector square = hn::Mul(t, t);
  Vector odd = All(kScaledTail[0]);
  Vector even = All(kScaledTail[1]);
#pragma GCC unroll 10
  for (size_t k = 2; k < kScaledTail.size(); k += 2) {
    odd = hn::MulAdd(odd, square, All(kScaledTail[k]));
    even = hn::MulAdd(even, square, All(kScaledTail[k + 1]));
  }
  return hn::Mul(hn::MulAdd(odd, t, even), inverse);
}

// The mass times exp(m^2 / 2), from the Hermite series of the density around m.
HWY_INLINE Vector ScaledShortMass(Vector m, Vector h) {
  const Vector v = hn::Mul(h, h);
  const Vector u = hn::Mul(hn::Mul(m, h), hn::Mul(m, h));
  // Each term is He_n(m) h^n, for n = 2, 4, 6 and 8.
  const Vector second = hn::Sub(u, v);
  const auto next = [&](double n, Vector last, Vector before) HWY_ATTR {
    return hn::NegMulAdd(hn::Mul(All(n * (n - 1)), hn::Mul(v, v)), before,
                         hn::Mul(hn::NegMulAdd(All(2 * n + 1), v, u), last));
  };
  const Vector fourth = next(2, second, All(1));
  const Vector sixth = next(4, fourth, second);
  const Vector eighth = next(6, sixth, fourth);
  Vector sum =
      hn::MulAdd(sixth, All(1.0 / 5040), hn::Mul(eighth, All(1.0 / 362880)));
  sum =
      hn::MulAdd(second, All(1.0 / 6), hn::MulAdd(fourth, All(1.0 / 120), sum));
  return hn::Mul(hn::MulAdd(sum, h, h),
                 All(std::numbers::sqrt2 * std::numbers::inv_sqrtpi));
}

HWY_INLINE Vector LogMassOfLanes(Vector loc, Vector scale, Vector center,
                                 Vector radius) {
  // The distance from the mean is kept exactly, since the radius may cancel it.
  const Vector offset = hn::Sub(loc, center);
  const Vector share = hn::Sub(offset, loc);
  const Vector rest =
      hn::Sub(hn::Sub(loc, hn::Sub(offset, share)), hn::Add(center, share));
  const Vector distance = hn::Abs(offset);
  const Vector gap =
      hn::Add(hn::Sub(distance, radius),
              hn::IfThenElse(hn::Lt(offset, All(0)), hn::Neg(rest), rest));

  const Vector per_scale = hn::Div(All(1), scale);
  const auto in_scales = [&](Vector length) HWY_ATTR {
    return hn::Min(hn::Mul(length, per_scale), All(kFarthest));
  };
  const Vector m = in_scales(distance);
  const Vector h = in_scales(radius);
  const Vector a = in_scales(hn::Abs(gap));
  const Vector b = hn::Add(m, h);

  const Vector a_shifted = hn::Add(a, All(kPivot));
  const Vector b_shifted = hn::Add(b, All(kPivot));
  const Vector inverse = hn::Div(All(1), hn::Mul(a_shifted, b_shifted));
  const Vector near_tail = ScaledTail(a, hn::Mul(inverse, b_shifted));
  const Vector far_tail =
      hn::Mul(ScaledTail(b, hn::Mul(inverse, a_shifted)),
              Exp(hn::Max(hn::Mul(All(-2), hn::Mul(m, h)), All(-100))));
  const Vector power = hn::Mul(All(-0.5), hn::Mul(a, a));
  const Vector outside = hn::IfThenElseZero(
      hn::Gt(power, All(-699)),
      hn::Mul(Exp(hn::Max(power, All(-699))), hn::Add(near_tail, far_tail)));
  const Vector inside = hn::Sub(All(1), outside);

  // Each case is a term plus the logarithm of a factor. Around the mean, the
  // term is what 1 - outside lost to rounding.
  const auto holds_mean = hn::Lt(gap, All(0));
  const auto is_short = hn::Lt(hn::MulAdd(h, m, h), All(kLongestForSeries));
  const Vector factor = hn::IfThenElse(
      is_short, ScaledShortMass(m, h),
      hn::IfThenElse(holds_mean, inside, hn::Sub(near_tail, far_tail)));
  const Vector term = hn::IfThenElse(
      is_short, hn::Mul(All(-0.5), hn::Mul(m, m)),
      hn::IfThenElse(holds_mean, hn::Sub(hn::Sub(All(1), inside), outside),
                     power));
  const auto is_served =
      hn::And(hn::Gt(scale, All(0)),
              hn::And(hn::Lt(m, All(kFarthest)), hn::Gt(h, All(kShortest))));
  return hn::IfThenElse(is_served, hn::Add(term, hn::Log(kTag, factor)),
                        All(std::numeric_limits<double>::quiet_NaN()));
}

void LogIntervalMassesOnTarget(const NormalIntervals& laws, double radius,
                               NormalIntervals::List& log_masses) {
  for (size_t i = 0; i < laws.count; i += hn::Lanes(kTag)) {
    hn::StoreU(LogMassOfLanes(hn::LoadU(kTag, &laws.locs[i]),
                              hn::LoadU(kTag, &laws.scales[i]),
                              hn::LoadU(kTag, &laws.centers[i]), All(radius)),
               kTag, &log_masses[i]);
  }
}

}  // namespace
}  // namespace localmass::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace localmass::core {

HWY_EXPORT(LogIntervalMassesOnTarget);

void LogIntervalMasses(const NormalIntervals& laws, double radius,
                       NormalIntervals::List& log_masses) {
  HWY_DYNAMIC_DISPATCH(LogIntervalMassesOnTarget)(laws, radius, log_masses);
}

}  // namespace localmass::core
#endif  // HWY_ONCE
