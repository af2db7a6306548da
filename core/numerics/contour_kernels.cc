#include "core/numerics/contour_kernels.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <numbers>

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/numerics/contour_kernels.cc"
#include "hwy/foreach_target.h"
// These must follow foreach_target.h.
#include "hwy/contrib/math/math-inl.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace localmass::core::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<double, kKernelLanes>;
using Vector = hn::Vec<Tag>;
constexpr Tag kTag;

HWY_INLINE Vector All(double value) { return hn::Set(kTag, value); }
HWY_INLINE Vector Read(const double* from) { return hn::LoadU(kTag, from); }
HWY_INLINE void Write(Vector value, double* to) { hn::StoreU(value, kTag, to); }
HWY_INLINE double Total(Vector value) {
  return hn::GetLane(hn::SumOfLanes(kTag, value));
}

// (real, imag) *= (by_real, by_imag)
HWY_INLINE void Multiply(Vector& real, Vector& imag, Vector by_real,
                         Vector by_imag) {
  const Vector product = hn::NegMulAdd(imag, by_imag, hn::Mul(real, by_real));
  imag = hn::MulAdd(real, by_imag, hn::Mul(imag, by_real));
  real = product;
}

HWY_INLINE Vector SquaredLength(Vector real, Vector imag) {
  return hn::MulAdd(real, real, hn::Mul(imag, imag));
}

AxisSums ScaleAxesOnTarget(const double* scales, const double* offsets,
                           size_t count, double radius, double* poles,
                           double* energies) {
  const Vector half = All(0.5);
  const Vector least_scale_inverse = All(std::min(
      kMostRadiusInScales / radius, std::numeric_limits<double>::max()));
  Vector mean = All(0);
  Vector variance = All(0);
  Vector pull = All(0);
  Vector least_pole = All(std::numeric_limits<double>::max());
  Vector most_energy = All(0);
  for (size_t i = 0; i < count; i += hn::Lanes(kTag)) {
    const Vector inverse = hn::Div(All(1), Read(scales + i));
    const Vector reach = hn::Min(
        hn::Max(hn::Mul(All(radius), inverse), All(kLeastRadiusInScales)),
        All(kMostRadiusInScales));
    const Vector z =
        hn::Mul(Read(offsets + i), hn::Min(inverse, least_scale_inverse));
    const Vector pole = hn::Mul(half, hn::Mul(reach, reach));
    const Vector energy = hn::Mul(half, hn::Mul(z, z));
    Write(pole, poles + i);
    Write(energy, energies + i);
    const Vector rate = hn::Div(All(1), pole);
    mean = hn::MulAdd(hn::Add(half, energy), rate, mean);
    variance = hn::MulAdd(hn::Mul(hn::MulAdd(All(2), energy, half), rate), rate,
                          variance);
    pull = hn::MulAdd(energy, pole, pull);
    least_pole = hn::Min(least_pole, pole);
    most_energy = hn::Max(most_energy, energy);
  }
  return {.mean = Total(mean),
          .variance = Total(variance),
          .pull = Total(pull),
          .least_pole = hn::GetLane(hn::MinOfLanes(kTag, least_pole)),
          .most_energy = hn::GetLane(hn::MaxOfLanes(kTag, most_energy))};
}

TransformSlopes SumDerivativesOnTarget(const double* poles,
                                       const double* energies, size_t count,
                                       double s) {
  const Vector half = All(0.5);
  Vector first = All(0);
  Vector second = All(0);
  for (size_t i = 0; i < count; i += hn::Lanes(kTag)) {
    const Vector pole = Read(poles + i);
    const Vector rate = hn::Div(All(1), hn::Add(All(s), pole));
    const Vector pull = hn::Mul(hn::Mul(Read(energies + i), pole), rate);
    first = hn::MulAdd(hn::Add(half, pull), rate, first);
    second =
        hn::MulAdd(hn::Mul(hn::MulAdd(All(2), pull, half), rate), rate, second);
  }
  return {.first = Total(first), .second = Total(second)};
}

double TiltAxesOnTarget(double s, size_t count, double* poles_to_rates,
                        double* energies_to_drifts) {
  Vector sum = All(0);
  for (size_t i = 0; i < count; i += hn::Lanes(kTag)) {
    const Vector pole = Read(poles_to_rates + i);
    const Vector rate = hn::Div(All(1), hn::Add(All(s), pole));
    const Vector share = hn::Mul(Read(energies_to_drifts + i), rate);
    const Vector log_growth = hn::Log1p(kTag, hn::Div(All(s), pole));
    sum =
        hn::Add(sum, hn::MulAdd(share, All(s), hn::Mul(All(0.5), log_growth)));
    Write(rate, poles_to_rates + i);
    Write(hn::Mul(share, hn::Mul(pole, rate)), energies_to_drifts + i);
  }
  return Total(sum);
}

// The factors are multiplied first, and one square root is taken. Each turns
// the product anticlockwise by less than a half turn, so the sign changes of
// its imaginary part count the half turns, which picks the root's branch.
template <bool kHasDrift>
HWY_INLINE void MultiplyAtNodes(const double* rates, const double* drifts,
                                size_t count, Vector step_real,
                                Vector step_imag, size_t node,
                                NodeValues& values) {
  // No factor is above 1e4 in size, so the squared length of this many fits.
  constexpr size_t kFactorsBetweenRescales = 32;
  const hn::RebindToUnsigned<Tag> bits;
  const Vector one = All(1);
  Vector real = one;
  Vector imag = All(0);
  Vector pull_real = All(0);
  Vector pull_imag = All(0);
  Vector log_square = All(0);
  auto half_turns = hn::Zero(bits);
  for (size_t begin = 0; begin < count; begin += kFactorsBetweenRescales) {
    if (begin > 0) {
      const Vector square = SquaredLength(real, imag);
      const Vector shrink = hn::Div(one, hn::Sqrt(square));
      log_square = hn::Add(log_square, hn::Log(kTag, square));
      real = hn::Mul(real, shrink);
      imag = hn::Mul(imag, shrink);
    }
    const size_t end = std::min(count, begin + kFactorsBetweenRescales);
    for (size_t i = begin; i < end; ++i) {
      const Vector by_real = hn::MulAdd(step_real, All(rates[i]), one);
      const Vector by_imag = hn::Mul(step_imag, All(rates[i]));
      if constexpr (kHasDrift) {
        const Vector share =
            hn::Div(All(drifts[i]), SquaredLength(by_real, by_imag));
        pull_real = hn::MulAdd(share, by_real, pull_real);
        pull_imag = hn::NegMulAdd(share, by_imag, pull_imag);
      }
      const Vector before = imag;
      Multiply(real, imag, by_real, by_imag);
      half_turns =
          hn::Add(half_turns,
                  hn::ShiftRight<63>(hn::BitCast(bits, hn::Xor(before, imag))));
    }
  }

  // Undo the half turns, take the root in the upper half plane, and invert it.
  real = hn::Xor(real, hn::BitCast(kTag, hn::ShiftLeft<63>(half_turns)));
  const Vector length = hn::Sqrt(SquaredLength(real, imag));
  const Vector major =
      hn::Sqrt(hn::Mul(All(0.5), hn::Add(length, hn::Abs(real))));
  const Vector inverse = hn::Div(one, hn::Mul(length, major));
  const Vector large = hn::Mul(hn::Mul(major, major), inverse);
  const Vector small = hn::Mul(hn::Mul(All(0.5), hn::Abs(imag)), inverse);
  const auto obtuse = hn::Lt(real, All(0));
  Write(hn::IfThenElse(obtuse, small, large), &values.factor_real[node]);
  Write(hn::Neg(hn::IfThenElse(obtuse, large, small)),
        &values.factor_imag[node]);

  const Vector quarter_turns =
      hn::ConvertTo(kTag, hn::BitCast(hn::RebindToSigned<Tag>(),
                                      hn::And(half_turns, hn::Set(bits, 3))));
  Multiply(pull_real, pull_imag, step_real, step_imag);
  Write(hn::Neg(hn::MulAdd(All(0.25), log_square, pull_real)),
        &values.exponent_real[node]);
  Write(
      hn::Neg(hn::MulAdd(All(std::numbers::pi / 2), quarter_turns, pull_imag)),
      &values.exponent_imag[node]);
}

void MultiplyAxesOnTarget(const double* rates, const double* drifts,
                          size_t count, const NodeShape& shape, double width,
                          NodeValues& values) {
  const bool has_drift = std::any_of(drifts, drifts + count,
                                     [](double drift) { return drift != 0; });
  for (size_t node = 0; node < shape.count; node += hn::Lanes(kTag)) {
    const Vector real = hn::Mul(All(width), Read(shape.real + node));
    const Vector imag = hn::Mul(All(width), Read(shape.imag + node));
    if (has_drift) {
      MultiplyAtNodes<true>(rates, drifts, count, real, imag, node, values);
    } else {
      MultiplyAtNodes<false>(rates, drifts, count, real, imag, node, values);
    }
  }
}

void FinishTermsOnTarget(const NodeValues& values, const NodeShape& shape,
                         double width, double saddle, double* terms_real,
                         double* terms_imag) {
  constexpr double kTurn = 2 * std::numbers::pi;
  for (size_t node = 0; node < shape.count; node += hn::Lanes(kTag)) {
    const Vector shape_real = Read(shape.real + node);
    const Vector shape_imag = Read(shape.imag + node);
    // Highway's Exp and Sin are silently wrong outside their ranges.
    const Vector exponent =
        hn::Min(hn::Max(hn::MulAdd(All(width), shape_real,
                                   Read(&values.exponent_real[node])),
                        All(-600)),
                All(600));
    Vector angle =
        hn::MulAdd(All(width), shape_imag, Read(&values.exponent_imag[node]));
    angle = hn::NegMulAdd(hn::Round(hn::Mul(angle, All(1 / kTurn))), All(kTurn),
                          angle);

    const Vector pole_real =
        hn::MulAdd(All(width / saddle), shape_real, All(1));
    const Vector pole_imag = hn::Mul(All(-width / saddle), shape_imag);
    const Vector size =
        hn::Mul(hn::Exp(kTag, exponent),
                hn::Div(All(width), SquaredLength(pole_real, pole_imag)));
    Vector real = Read(&values.factor_real[node]);
    Vector imag = Read(&values.factor_imag[node]);
    Multiply(real, imag, pole_real, pole_imag);
    // The slope: -sinh(u) / 2 + i cosh(u).
    Multiply(real, imag, hn::Mul(All(-0.5), shape_imag),
             hn::MulAdd(All(-2), shape_real, All(1)));
    Multiply(real, imag, hn::Cos(kTag, angle), hn::Sin(kTag, angle));
    Write(hn::Mul(real, size), terms_real + node);
    Write(hn::Mul(imag, size), terms_imag + node);
  }
}

}  // namespace localmass::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace localmass::core {

HWY_EXPORT(ScaleAxesOnTarget);
HWY_EXPORT(SumDerivativesOnTarget);
HWY_EXPORT(TiltAxesOnTarget);
HWY_EXPORT(MultiplyAxesOnTarget);
HWY_EXPORT(FinishTermsOnTarget);

AxisSums ScaleAxes(const double* scales, const double* offsets, size_t count,
                   double radius, double* poles, double* energies) {
  return HWY_DYNAMIC_DISPATCH(ScaleAxesOnTarget)(scales, offsets, count, radius,
                                                 poles, energies);
}

TransformSlopes SumDerivatives(const double* poles, const double* energies,
                               size_t count, double s) {
  return HWY_DYNAMIC_DISPATCH(SumDerivativesOnTarget)(poles, energies, count,
                                                      s);
}

double TiltAxes(double s, size_t count, double* poles_to_rates,
                double* energies_to_drifts) {
  return HWY_DYNAMIC_DISPATCH(TiltAxesOnTarget)(s, count, poles_to_rates,
                                                energies_to_drifts);
}

void MultiplyAxes(const double* rates, const double* drifts, size_t count,
                  const NodeShape& shape, double width, NodeValues& values) {
  HWY_DYNAMIC_DISPATCH(MultiplyAxesOnTarget)
  (rates, drifts, count, shape, width, values);
}

void FinishTerms(const NodeValues& values, const NodeShape& shape, double width,
                 double saddle, double* terms_real, double* terms_imag) {
  HWY_DYNAMIC_DISPATCH(FinishTermsOnTarget)
  (values, shape, width, saddle, terms_real, terms_imag);
}

}  // namespace localmass::core
#endif  // HWY_ONCE
