#include "core/numerics/law_kernels.h"

#include <array>
#include <cmath>

// The formulas use operators, which vectors of no fixed size lack.
#define HWY_DISABLED_TARGETS \
  (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/numerics/law_kernels.cc"
#include "hwy/foreach_target.h"
// These must follow foreach_target.h.
#include "core/numerics/exp-inl.h"
#include "hwy/contrib/math/math-inl.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace localmass::core::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<double, LawBlock::kLanes>;
using Vector = hn::Vec<Tag>;
using Mask = hn::Mask<Tag>;
constexpr Tag kTag;

// Over a length this short, no density here changes.
constexpr double kShortest = 1e-100;

// The series below end long before they need more of these.
constexpr auto kReciprocals = [] {
  std::array<double, 128> reciprocals = {};
  for (size_t n = 1; n < reciprocals.size(); ++n) {
    reciprocals[n] = 1 / static_cast<double>(n);
  }
  return reciprocals;
}();

HWY_INLINE Vector All(double value) { return hn::Set(kTag, value); }
HWY_INLINE Vector Read(const double* from) { return hn::LoadU(kTag, from); }
HWY_INLINE void Write(Vector value, double* to) { hn::StoreU(value, kTag, to); }
HWY_INLINE bool Any(Mask mask) { return !hn::AllFalse(kTag, mask); }

HWY_INLINE Vector Column(const double* laws, size_t column) {
  return Read(laws + column * LawBlock::kLanes);
}

// e^x for x < 700, and 0 where that is next to nothing.
HWY_INLINE Vector ExpOrZero(Vector x) {
  return hn::IfThenElseZero(x > All(-690), Exp(hn::Max(x, All(-690))));
}

// 1 - e^-x, for x >= 0.
HWY_INLINE Vector Rise(Vector x) {
  return hn::Neg(hn::Expm1(kTag, hn::Neg(hn::Min(x, All(50)))));
}

HWY_INLINE Vector Offset(const LinePoint& x, Vector from) {
  return (All(x.base.high) - from) + All(x.base.low + x.step);
}

// Each function of a law below returns a factor, and sets `log` so that its
// result is factor * e^log.

// Moves into `log` what a positive length lacks of kShortest, so that no factor
// underflows.
HWY_INLINE Vector Lift(Vector length, Vector& log) {
  const Mask tiny = hn::And(length<All(kShortest), length> All(0));
  if (!Any(tiny)) return length;
  const Vector share =
      hn::IfThenElse(tiny, length * All(1 / kShortest), All(1));
  log = log + hn::Log(kTag, share);
  return hn::IfThenElse(tiny, All(kShortest), length);
}

// The mass of a symmetric law on one side of a place, from its outer tail.
template <typename Law>
HWY_INLINE Vector SymmetricTail(const double* laws, const Place& from,
                                const Place& to, Vector& log) {
  const Vector loc = Column(laws, Law::kLoc);
  const Vector outward =
      std::isinf(to.high) ? Offset({from}, loc) : hn::Neg(Offset({to}, loc));
  const Vector tail = Law::OuterTail(laws, hn::Abs(outward), log);
  const Vector rest = hn::NegMulAdd(tail, ExpOrZero(log), All(1));
  const Mask inner = outward < All(0);
  log = hn::IfThenZeroElse(inner, log);
  return hn::IfThenElse(inner, rest, tail);
}

struct LaplaceKernel : LaplaceColumns {
  static HWY_INLINE Vector OuterTail(const double* laws, Vector distance,
                                     Vector& log) {
    log = hn::Max(hn::Neg(distance) * Column(laws, kInverseScale),
                  All(kLogFloor));
    return All(0.5);
  }

  static HWY_INLINE Vector Density(const double* laws, const LinePoint& x,
                                   Vector& log) {
    return OuterTail(laws, hn::Abs(Offset(x, Column(laws, kLoc))), log) *
           Column(laws, kInverseScale);
  }

  static HWY_INLINE Vector Mass(const double* laws, const Place& from,
                                const Place& to, Vector& log) {
    if (std::isinf(from.high) || std::isinf(to.high)) {
      return SymmetricTail<LaplaceKernel>(laws, from, to, log);
    }
    const Vector rate = Column(laws, kInverseScale);
    const Vector below = hn::Neg(Offset({from}, Column(laws, kLoc)));
    const Vector above = Offset({to}, Column(laws, kLoc));
    const Vector gap = hn::Neg(hn::Min(below, above));
    const Vector half = OuterTail(laws, hn::Max(gap, All(0)), log);
    const Vector length = Lift(All(to.Minus(from)), log);
    // An interval that holds the corner is two that start there.
    const Mask holds = hn::And(gap<All(0), length> All(kShortest));
    Vector rise = Rise(hn::IfThenElse(holds, below, length) * rate);
    if (Any(holds)) rise = rise + Rise(hn::IfThenElseZero(holds, above) * rate);
    return half * rise;
  }
};

struct StudentKernel : StudentColumns {
  // Past this many widths, a square could overflow.
  static constexpr double kFar = 1e100;

  static HWY_INLINE Vector Widths(const double* laws, Vector distance) {
    return hn::Min(distance * Column(laws, kInverseWidth), All(kFar));
  }

  // log(1 + (distance / width)^2)
  static HWY_INLINE Vector Fall(const double* laws, Vector distance) {
    const Vector u = Widths(laws, distance);
    const Vector fall = hn::Log1p(kTag, u * u);
    const Mask far = u == All(kFar);
    if (!Any(far)) return fall;
    const Vector log_u = hn::Log(kTag, hn::Max(distance, All(1))) +
                         hn::Log(kTag, Column(laws, kInverseWidth));
    return hn::IfThenElse(far, log_u + log_u, fall);
  }

  static HWY_INLINE Vector LogShape(const double* laws, Vector distance) {
    return hn::MulSub(Column(laws, kDof), All(-0.5), All(0.5)) *
           Fall(laws, distance);
  }

  static HWY_INLINE Vector Peak(const double* laws) {
    return Column(laws, kConstant) * Column(laws, kInverseWidth);
  }

  // 2F1((dof + 1) / 2, 1; 3/2; y) for y < 1/2. Its terms are positive.
  static HWY_INLINE Vector CentralSeries(Vector dof, Vector y) {
    Vector ratio = hn::MulAdd(dof, y, y);
    Vector term = All(1);
    Vector rest = All(0);
    for (size_t n = 3;
         n + 6 < kReciprocals.size() && Any(term > All(kEpsilon / 8));) {
      for (int step = 0; step < 4; ++step, n += 2) {
        term = term * (ratio * All(kReciprocals[n]));
        rest = rest + term;
        ratio = hn::MulAdd(All(2), y, ratio);
      }
    }
    return All(1) + rest;
  }

  // 2F1(1/2, 1; dof / 2 + 1; -w) / dof, by Gauss's continued fraction
  // 1 / (b0 + a1 / (b1 + ...)) with am = m (dof + m - 1) w and bm = dof + 2 m.
  // These are positive, so that each step bounds the error that is left.
  static HWY_INLINE Vector TailFraction(Vector dof, Vector w) {
    // In these units the convergents' terms stay in range.
    const Vector unit = All(1) / (dof + All(16));
    const Vector start = dof * unit;
    const Vector rate = w * unit;
    Vector top_before = All(0);
    Vector top = unit;
    Vector bottom_before = All(1);
    Vector bottom = start;
    Vector determinant = unit;
    for (int m = 1;
         Any(determinant > All(kEpsilon / 4) * top * bottom_before);) {
      for (int step = 0; step < 4; ++step, ++m) {
        const Vector a = All(m) * rate * hn::MulAdd(All(m - 1), unit, start);
        const Vector b = hn::MulAdd(All(2 * m), unit, start);
        const Vector next_top = hn::MulAdd(b, top, a * top_before);
        const Vector next_bottom = hn::MulAdd(b, bottom, a * bottom_before);
        top_before = top;
        top = next_top;
        bottom_before = bottom;
        bottom = next_bottom;
        determinant = determinant * a;
      }
    }
    return top / bottom;
  }

  static HWY_INLINE Vector OuterTail(const double* laws, Vector distance,
                                     Vector& log) {
    const Vector dof = Column(laws, kDof);
    const Vector constant = Column(laws, kConstant);
    const Vector u = Widths(laws, distance);
    const Vector square = u * u;
    // Within this, the tail is at least 0.04 and the series is the quicker.
    const Mask central = square * (dof + All(6)) < All(3);
    const Vector w = hn::IfThenZeroElse(
        central, All(1) / hn::IfThenElse(central, All(1), square));
    log = All(-0.5) * dof * Fall(laws, distance);
    const Vector tail = constant * hn::Sqrt(All(1) + w) * TailFraction(dof, w);
    if (!Any(central)) return tail;
    const Vector sine =
        hn::IfThenElseZero(central, u / hn::Sqrt(All(1) + square));
    const Vector within =
        constant * sine * ExpOrZero(log) * CentralSeries(dof, sine * sine);
    log = hn::IfThenZeroElse(central, log);
    return hn::IfThenElse(central, All(0.5) - within, tail);
  }

  static HWY_INLINE Vector Density(const double* laws, const LinePoint& x,
                                   Vector& log) {
    log = LogShape(laws, hn::Abs(Offset(x, Column(laws, kLoc))));
    return Peak(laws);
  }

  // The density's mean on an interval, over its value at the middle, from the
  // Taylor series that its differential equation gives. With t from -1 to 1,
  // the density is like (1 + 2 slope t + bend t^2)^(-(dof + 1) / 2).
  static HWY_INLINE Vector MeanOverMiddle(Vector dof, Vector slope,
                                          Vector bend) {
    Vector before = All(0);
    Vector term = All(1);
    Vector rest = All(0);
    for (size_t n = 0;
         n + 4 < kReciprocals.size() &&
         Any(hn::Abs(term) + hn::Abs(before) > All(kEpsilon / 4));) {
      for (int step = 0; step < 4; ++step, ++n) {
        const Vector power = dof + All(static_cast<double>(n));
        const Vector share = All(-kReciprocals[n + 1]);
        const Vector next = hn::MulAdd(
            (power + All(static_cast<double>(n + 1))) * slope * share, term,
            power * bend * share * before);
        before = term;
        term = next;
        // The odd powers integrate to 0.
        if (step % 2 == 1)
          rest = hn::MulAdd(term, All(kReciprocals[n + 2]), rest);
      }
    }
    return All(1) + rest;
  }

  static HWY_INLINE Vector MassByTails(const double* laws, Vector start,
                                       Vector end, Vector& log) {
    const Vector nearer =
        OuterTail(laws, hn::Min(hn::Abs(start), hn::Abs(end)), log);
    Vector log_farther = All(0);
    Vector farther =
        OuterTail(laws, hn::Max(hn::Abs(start), hn::Abs(end)), log_farther);
    farther = farther * ExpOrZero(hn::Min(log_farther - log, All(0)));
    const Vector around =
        hn::NegMulAdd(nearer + farther, ExpOrZero(log), All(1));
    const Mask holds = hn::And(start<All(0), end> All(0));
    log = hn::IfThenZeroElse(holds, log);
    return hn::IfThenElse(holds, around, nearer - farther);
  }

  static HWY_INLINE Vector Mass(const double* laws, const Place& from,
                                const Place& to, Vector& log) {
    if (std::isinf(from.high) || std::isinf(to.high)) {
      return SymmetricTail<StudentKernel>(laws, from, to, log);
    }
    const Vector dof = Column(laws, kDof);
    const Vector start = Offset({from}, Column(laws, kLoc));
    const Vector end = Offset({to}, Column(laws, kLoc));
    const Vector length = All(to.Minus(from));
    const Vector distance = hn::Abs(hn::MulAdd(All(0.5), length, start));
    const Vector u = Widths(laws, distance);
    const Vector cosine = All(1) / hn::Sqrt(hn::MulAdd(u, u, All(1)));
    // Half the length, over the middle's distance from the density's poles.
    const Vector reach =
        All(0.5) * length *
        hn::IfThenElse(u == All(kFar), All(1) / hn::Max(distance, All(1)),
                       Column(laws, kInverseWidth) * cosine);
    const Vector slope = reach * u * cosine;
    const Vector bend = reach * reach;
    // On any other interval, a difference of tails loses at most one digit.
    const Mask is_short =
        hn::And(reach < All(0.2), (dof + All(1)) * (slope + bend) < All(1));
    Vector mass = All(0);
    if (!hn::AllTrue(kTag, is_short)) mass = MassByTails(laws, start, end, log);
    if (!Any(is_short)) return mass;
    Vector log_short = LogShape(laws, distance);
    const Vector short_mass =
        Peak(laws) * Lift(length, log_short) *
        MeanOverMiddle(dof, hn::IfThenElseZero(is_short, slope),
                       hn::IfThenElseZero(is_short, bend));
    log = hn::IfThenElse(is_short, log_short, log);
    return hn::IfThenElse(is_short, short_mass, mass);
  }
};

struct GateKernel : GateColumns {
  // The share of the way from 0 to the scale, or back, that a distance is.
  static HWY_INLINE Vector Share(Vector distance, Vector inverse_size) {
    return hn::Min(hn::Max(distance * inverse_size, All(0)), All(1));
  }

  // e^noise, where the gate is this far from its two ends before the clamp.
  static HWY_INLINE Vector Odds(const double* laws, Vector above,
                                Vector below) {
    return Exp(hn::MulSub(Column(laws, kTemperature),
                          hn::Log(kTag, above / below), Column(laws, kLogit)));
  }

  static HWY_INLINE Vector Density(const double* laws, const LinePoint& x,
                                   Vector& log) {
    const Vector scale = Column(laws, kScale);
    const Vector inverse_size = All(1) / hn::Abs(scale);
    const Vector sign = hn::CopySign(All(1), scale);
    const Vector past_zero = sign * Offset(x, All(0));
    const Vector to_one = hn::Neg(sign) * Offset(x, scale);
    const Vector above =
        Share(past_zero, inverse_size) + Column(laws, kLowerMargin);
    const Vector below =
        Share(to_one, inverse_size) + Column(laws, kUpperMargin);
    const Vector odds = Odds(laws, above, below);
    const Vector total = All(1) + odds;
    log = All(0);
    return hn::IfThenElseZero(hn::Min(past_zero, to_one) > All(0),
                              Column(laws, kTemperature) * (above + below) *
                                  odds * inverse_size /
                                  (total * total * above * below));
  }

  static HWY_INLINE Vector Mass(const double* laws, const Place& from,
                                const Place& to, Vector& log) {
    const Vector scale = Column(laws, kScale);
    const Vector inverse_size = All(1) / hn::Abs(scale);
    const Vector sign = hn::CopySign(All(1), scale);
    const Vector from_past_zero = sign * Offset({from}, All(0));
    const Vector to_past_zero = sign * Offset({to}, All(0));
    const Vector from_to_one = hn::Neg(sign) * Offset({from}, scale);
    const Vector to_to_one = hn::Neg(sign) * Offset({to}, scale);
    // What the support keeps of the interval, in a form that does not cancel.
    const Vector kept = hn::Min(hn::Min(hn::Max(from_past_zero, to_past_zero),
                                        hn::Max(from_to_one, to_to_one)),
                                All(to.Minus(from)));
    log = All(0);
    if (!Any(kept > All(0))) return All(0);
    const Vector length = Share(Lift(kept, log), inverse_size);
    const Vector above =
        Share(hn::Min(from_past_zero, to_past_zero), inverse_size) +
        Column(laws, kLowerMargin);
    const Vector below = Share(hn::Min(from_to_one, to_to_one), inverse_size) +
                         Column(laws, kUpperMargin);
    const Vector odds = Odds(laws, above, below + length);
    const Vector span =
        Column(laws, kTemperature) *
        hn::Log1p(kTag, length * (above + below + length) / (above * below));
    const Vector growth = odds * hn::Expm1(kTag, span);
    return growth / ((All(1) + odds) * (All(1) + odds + growth));
  }
};

// Each law's weighted result, as factor * e^log.
struct Terms {
  std::array<double, LawBlock::kRows> factors;
  std::array<double, LawBlock::kRows> logs;
};

HWY_INLINE void Keep(Vector factor, Vector log, size_t i, Terms& terms) {
  Write(factor, &terms.factors[i]);
  Write(hn::IfThenElse(factor > All(0), log, All(kLogFloor)), &terms.logs[i]);
}

template <typename Law>
void FindDensities(const LawBlock& laws, const LinePoint& x, Terms& terms) {
  for (size_t i = 0; i < laws.count; i += hn::Lanes(kTag)) {
    const double* group = laws.values + LawBlock::PlaceOf(i, Law::kCount);
    Vector log = All(0);
    const Vector factor = Law::Density(group, x, log);
    Keep(factor * Column(group, Law::kWeight), log, i, terms);
  }
}

template <typename Law>
void FindMasses(const LawBlock& laws, const Place& from, const Place& to,
                Terms& terms) {
  for (size_t i = 0; i < laws.count; i += hn::Lanes(kTag)) {
    const double* group = laws.values + LawBlock::PlaceOf(i, Law::kCount);
    Vector log = All(0);
    const Vector factor = Law::Mass(group, from, to, log);
    Keep(factor * Column(group, Law::kWeight), log, i, terms);
  }
}

template <typename Function>
HWY_INLINE void WithKernel(LawForm form, const Function& function) {
  switch (form) {
    case LawForm::kLaplace:
      return function(LaplaceKernel());
    case LawForm::kStudent:
      return function(StudentKernel());
    case LawForm::kGate:
      return function(GateKernel());
  }
}

void FindDensitiesOfForm(const LawBlock& laws, const LinePoint& x,
                         Terms& terms) {
  WithKernel(laws.form, [&](auto law) HWY_ATTR {
    FindDensities<decltype(law)>(laws, x, terms);
  });
}

Scaled Total(const Terms& terms, size_t count) {
  Vector top = All(kLogFloor);
  for (size_t i = 0; i < count; i += hn::Lanes(kTag)) {
    top = hn::Max(top, Read(&terms.logs[i]));
  }
  top = hn::MaxOfLanes(kTag, top);
  Vector sum = All(0);
  for (size_t i = 0; i < count; i += hn::Lanes(kTag)) {
    sum = hn::MulAdd(Read(&terms.factors[i]),
                     ExpOrZero(Read(&terms.logs[i]) - top), sum);
  }
  const double value = hn::GetLane(hn::SumOfLanes(kTag, sum));
  if (value == 0) return {};
  return {.log_scale = hn::GetLane(top), .value = value};
}

Scaled SumOfDensitiesOnTarget(const LawBlock& laws, const LinePoint& x) {
  Terms terms;
  FindDensitiesOfForm(laws, x, terms);
  return Total(terms, laws.count);
}

Scaled SumOfMassesOnTarget(const LawBlock& laws, const Place& from,
                           const Place& to) {
  Terms terms;
  WithKernel(laws.form, [&](auto law) HWY_ATTR {
    FindMasses<decltype(law)>(laws, from, to, terms);
  });
  return Total(terms, laws.count);
}

void WriteLogDensitiesOnTarget(const LawBlock& laws, const LinePoint& x,
                               double* logs) {
  Terms terms;
  FindDensitiesOfForm(laws, x, terms);
  for (size_t i = 0; i < laws.count; i += hn::Lanes(kTag)) {
    const Vector factor = Read(&terms.factors[i]);
    const Mask positive = factor > All(0);
    const Vector log = Read(&terms.logs[i]) +
                       hn::Log(kTag, hn::IfThenElse(positive, factor, All(1)));
    Write(hn::IfThenElse(positive, log, All(kLogZero)), logs + i);
  }
}

}  // namespace
}  // namespace localmass::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace localmass::core {

HWY_EXPORT(SumOfDensitiesOnTarget);
HWY_EXPORT(SumOfMassesOnTarget);
HWY_EXPORT(WriteLogDensitiesOnTarget);

Scaled SumOfDensities(const LawBlock& laws, const LinePoint& x) {
  return HWY_DYNAMIC_DISPATCH(SumOfDensitiesOnTarget)(laws, x);
}

Scaled SumOfMasses(const LawBlock& laws, const Place& from, const Place& to) {
  return HWY_DYNAMIC_DISPATCH(SumOfMassesOnTarget)(laws, from, to);
}

void WriteLogDensities(const LawBlock& laws, const LinePoint& x, double* logs) {
  HWY_DYNAMIC_DISPATCH(WriteLogDensitiesOnTarget)(laws, x, logs);
}

}  // namespace localmass::core
#endif  // HWY_ONCE
