// Highway includes this once for each instruction set, which its guard allows.
#if defined(CORE_NUMERICS_EXP_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef CORE_NUMERICS_EXP_INL_H_
#undef CORE_NUMERICS_EXP_INL_H_
#else
#define CORE_NUMERICS_EXP_INL_H_
#endif

#include <numbers>

#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace localmass::core::HWY_NAMESPACE {

// e^x for |x| < 700. Highway's own serves every x, and takes twice as long.
template <typename Vector>
HWY_INLINE Vector Exp(Vector x) {
  namespace hn = hwy::HWY_NAMESPACE;
  using Tag = hn::DFromV<Vector>;
  constexpr Tag kTag;
  // Adding this leaves the nearest integer, as a biased exponent, in the low
  // bits.
  const Vector shifter = hn::Set(kTag, 0x1.8p52 + 1023);
  const Vector shifted =
      hn::MulAdd(x, hn::Set(kTag, std::numbers::log2e), shifter);
  const Vector n = hn::Sub(shifted, shifter);
  // log 2 in two parts, of which the first has an exact product with n.
  const Vector r =
      hn::NegMulAdd(n, hn::Set(kTag, 0x1.a39ef35793c76p-33),
                    hn::NegMulAdd(n, hn::Set(kTag, 0x1.62e42feep-1), x));
  // The series to r^13, as two chains that run side by side.
  const Vector square = hn::Mul(r, r);
  Vector even = hn::Set(kTag, 1.0 / 479001600);
  Vector odd = hn::Set(kTag, 1.0 / 6227020800);
  const auto step = [&](double even_factorial, double odd_factorial) HWY_ATTR {
    even = hn::MulAdd(even, square, hn::Set(kTag, 1 / even_factorial));
    odd = hn::MulAdd(odd, square, hn::Set(kTag, 1 / odd_factorial));
  };
  step(3628800, 39916800);
  step(40320, 362880);
  step(720, 5040);
  step(24, 120);
  step(2, 6);
  const Vector rest = hn::MulAdd(hn::MulAdd(odd, r, even), square, r);
  const Vector power = hn::BitCast(
      kTag,
      hn::ShiftLeft<52>(hn::BitCast(hn::RebindToUnsigned<Tag>(), shifted)));
  return hn::MulAdd(rest, power, power);
}

}  // namespace localmass::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // CORE_NUMERICS_EXP_INL_H_
