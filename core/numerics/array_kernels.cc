#include "core/numerics/array_kernels.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/numerics/log_math.h"

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/numerics/array_kernels.cc"
#include "hwy/foreach_target.h"
// These must follow foreach_target.h.
#include "core/numerics/exp-inl.h"
#include "hwy/contrib/math/math-inl.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace localmass::core::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<double, kArrayLanes>;
using Vector = hn::Vec<Tag>;
constexpr Tag kTag;

HWY_INLINE Vector All(double value) { return hn::Set(kTag, value); }
HWY_INLINE Vector Read(const double* from) { return hn::LoadU(kTag, from); }
HWY_INLINE double Sum(Vector x) { return hn::GetLane(hn::SumOfLanes(kTag, x)); }

template <typename Function>
HWY_INLINE void Combine(const double* a, const double* b, size_t count,
                        double* out, Function function) {
  for (size_t i = 0; i < count; i += hn::Lanes(kTag)) {
    hn::StoreU(function(Read(a + i), Read(b + i)), kTag, out + i);
  }
}

// Highway's functions are silently wrong outside their ranges, so a vector with
// any lane outside is left to `exact`.
template <typename Function>
HWY_INLINE void MapWithin(double low, double high, const double* a,
                          size_t count, double* out, double (*exact)(double),
                          Function function) {
  for (size_t i = 0; i < count; i += hn::Lanes(kTag)) {
    const Vector x = Read(a + i);
    if (hn::AllTrue(kTag, hn::And(hn::Gt(x, All(low)), hn::Lt(x, All(high))))) {
      hn::StoreU(function(x), kTag, out + i);
      continue;
    }
    for (size_t j = i; j < i + hn::Lanes(kTag); ++j) out[j] = exact(a[j]);
  }
}

void MapArrayOnTarget(ArrayFunction function, const double* a, const double* b,
                      size_t count, double* out) {
  switch (function) {
    case ArrayFunction::kAdd:
      return Combine(a, b, count, out,
                     [](Vector x, Vector y) HWY_ATTR { return hn::Add(x, y); });
    case ArrayFunction::kSubtract:
      return Combine(a, b, count, out,
                     [](Vector x, Vector y) HWY_ATTR { return hn::Sub(x, y); });
    case ArrayFunction::kMultiply:
      return Combine(a, b, count, out,
                     [](Vector x, Vector y) HWY_ATTR { return hn::Mul(x, y); });
    case ArrayFunction::kDivide:
      return Combine(a, b, count, out,
                     [](Vector x, Vector y) HWY_ATTR { return hn::Div(x, y); });
    case ArrayFunction::kAbs:
      return Combine(a, a, count, out,
                     [](Vector x, Vector) HWY_ATTR { return hn::Abs(x); });
    case ArrayFunction::kSqrt:
      return Combine(a, a, count, out,
                     [](Vector x, Vector) HWY_ATTR { return hn::Sqrt(x); });
    case ArrayFunction::kExp:
      return MapWithin(-700, 700, a, count, out, std::exp,
                       [](Vector x) HWY_ATTR { return Exp(x); });
    case ArrayFunction::kLog:
      return MapWithin(1e-300, 1e300, a, count, out, std::log,
                       [](Vector x) HWY_ATTR { return hn::Log(kTag, x); });
    case ArrayFunction::kLog1p:
      return MapWithin(-1, 1e300, a, count, out, std::log1p,
                       [](Vector x) HWY_ATTR { return hn::Log1p(kTag, x); });
    case ArrayFunction::kSoftplus:
      return MapWithin(
          -700, 700, a, count, out,
          [](double x) { return std::isnan(x) ? x : Softplus(x); },
          [](Vector x) HWY_ATTR {
            return hn::Add(hn::Max(x, All(0)),
                           hn::Log1p(kTag, Exp(hn::Neg(hn::Abs(x)))));
          });
    case ArrayFunction::kSin:
      return MapWithin(-1000, 1000, a, count, out, std::sin,
                       [](Vector x) HWY_ATTR { return hn::Sin(kTag, x); });
    case ArrayFunction::kCos:
      return MapWithin(-1000, 1000, a, count, out, std::cos,
                       [](Vector x) HWY_ATTR { return hn::Cos(kTag, x); });
  }
}

using Predictors = std::array<double, RowBlock::kMostRows>;

// Four vectors at a time share each weight, and do not wait for one another.
HWY_INLINE void PredictInto(const RowBlock& block, const double* weights,
                            double* out) {
  const size_t lanes = hn::Lanes(kTag);
  size_t row = 0;
  for (; row + 4 * lanes <= block.rows; row += 4 * lanes) {
    Vector a = All(0);
    Vector b = a;
    Vector c = a;
    Vector d = a;
    for (size_t j = 0; j < block.columns; ++j) {
      const double* column = block.values + j * block.rows + row;
      const Vector weight = All(weights[j]);
      a = hn::MulAdd(Read(column), weight, a);
      b = hn::MulAdd(Read(column + lanes), weight, b);
      c = hn::MulAdd(Read(column + 2 * lanes), weight, c);
      d = hn::MulAdd(Read(column + 3 * lanes), weight, d);
    }
    hn::StoreU(a, kTag, &out[row]);
    hn::StoreU(b, kTag, &out[row + lanes]);
    hn::StoreU(c, kTag, &out[row + 2 * lanes]);
    hn::StoreU(d, kTag, &out[row + 3 * lanes]);
  }
  for (; row < block.rows; row += lanes) {
    Vector sum = All(0);
    for (size_t j = 0; j < block.columns; ++j) {
      sum = hn::MulAdd(Read(block.values + j * block.rows + row),
                       All(weights[j]), sum);
    }
    hn::StoreU(sum, kTag, &out[row]);
  }
}

// log(1 + e^t) = max(t, 0) + log(1 + e^-|t|), and the second terms of a whole
// block share one logarithm.
double SumSoftplusOnTarget(const RowBlock& block, const double* weights) {
  alignas(64) Predictors predictors;
  PredictInto(block, weights, predictors.data());
  Vector linear = All(0);
  Vector product = All(1);
  for (size_t row = 0; row < block.rows; row += hn::Lanes(kTag)) {
    const Vector t = Read(&predictors[row]);
    const Vector rest = Exp(hn::Neg(hn::Min(hn::Abs(t), All(50))));
    linear = hn::Add(linear, hn::Max(t, All(0)));
    product =
        hn::MulAdd(hn::Mul(rest, Read(block.counted + row)), product, product);
  }
  return Sum(hn::Add(linear, hn::Log(kTag, product)));
}

double SumExpOnTarget(const RowBlock& block, const double* weights) {
  alignas(64) Predictors predictors;
  PredictInto(block, weights, predictors.data());
  Vector sum = All(0);
  for (size_t row = 0; row < block.rows; row += hn::Lanes(kTag)) {
    const Vector t =
        hn::Min(hn::Max(Read(&predictors[row]), All(-690)), All(690));
    sum = hn::MulAdd(Exp(t), Read(block.counted + row), sum);
  }
  return Sum(sum);
}

void PredictOnTarget(const RowBlock& block, const double* weights,
                     double* out) {
  PredictInto(block, weights, out);
}

// Adds the products of `scaled` with the first `count` columns, four at a time.
HWY_INLINE void AddProducts(const RowBlock& block, const double* scaled,
                            size_t count, double* sums) {
  for (size_t j = 0; j < count; j += 4) {
    std::array<const double*, 4> columns;
    for (size_t k = 0; k < 4; ++k) {
      columns[k] = block.values + std::min(j + k, count - 1) * block.rows;
    }
    Vector a = All(0);
    Vector b = a;
    Vector c = a;
    Vector d = a;
    for (size_t row = 0; row < block.rows; row += hn::Lanes(kTag)) {
      const Vector x = Read(scaled + row);
      a = hn::MulAdd(Read(columns[0] + row), x, a);
      b = hn::MulAdd(Read(columns[1] + row), x, b);
      c = hn::MulAdd(Read(columns[2] + row), x, c);
      d = hn::MulAdd(Read(columns[3] + row), x, d);
    }
    const std::array totals = {Sum(a), Sum(b), Sum(c), Sum(d)};
    for (size_t k = 0; k < 4 && j + k < count; ++k) sums[j + k] += totals[k];
  }
}

void AddDerivativesOnTarget(bool softplus, const RowBlock& block,
                            const double* weights, double* gradient,
                            double* hessian) {
  alignas(64) Predictors slopes;
  alignas(64) Predictors curvatures;
  PredictInto(block, weights, slopes.data());
  for (size_t row = 0; row < block.rows; row += hn::Lanes(kTag)) {
    const Vector power =
        Exp(hn::Min(hn::Max(Read(&slopes[row]), All(-690)), All(690)));
    const Vector rest =
        softplus ? hn::Div(All(1), hn::Add(All(1), power)) : All(1);
    const Vector slope = hn::Mul(power, rest);
    hn::StoreU(slope, kTag, &slopes[row]);
    hn::StoreU(hn::Mul(slope, rest), kTag, &curvatures[row]);
  }
  AddProducts(block, slopes.data(), block.columns, gradient);
  alignas(64) Predictors scaled;
  for (size_t i = 0; i < block.columns; ++i) {
    Combine(block.values + i * block.rows, curvatures.data(), block.rows,
            scaled.data(),
            [](Vector x, Vector y) HWY_ATTR { return hn::Mul(x, y); });
    AddProducts(block, scaled.data(), i + 1, hessian + i * block.columns);
  }
}

Exponentials SumExponentialsOnTarget(const double* a, double sign,
                                     const double* b, size_t count) {
  const auto at = [&](size_t i) HWY_ATTR {
    return hn::MulAdd(All(sign), Read(b + i), Read(a + i));
  };
  Vector top = All(kLogZero);
  for (size_t i = 0; i < count; i += hn::Lanes(kTag)) top = hn::Max(top, at(i));
  top = hn::MaxOfLanes(kTag, top);
  if (hn::GetLane(top) == kLogZero) return {kLogZero, 0, 0};
  Vector sum = All(0);
  Vector squares = sum;
  for (size_t i = 0; i < count; i += hn::Lanes(kTag)) {
    const Vector term = Exp(hn::Max(hn::Sub(at(i), top), All(-300)));
    sum = hn::Add(sum, term);
    squares = hn::MulAdd(term, term, squares);
  }
  return {hn::GetLane(top), Sum(sum), Sum(squares)};
}

Deviations SumDeviationsOnTarget(const double* weights, const double* values,
                                 double center, size_t count) {
  Vector sum = All(0);
  Vector squares = sum;
  for (size_t i = 0; i < count; i += hn::Lanes(kTag)) {
    const Vector deviation = hn::Sub(Read(values + i), All(center));
    const Vector weighted = hn::Mul(Read(weights + i), deviation);
    sum = hn::Add(sum, weighted);
    squares = hn::MulAdd(weighted, deviation, squares);
  }
  return {Sum(sum), Sum(squares)};
}

}  // namespace
}  // namespace localmass::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace localmass::core {

HWY_EXPORT(MapArrayOnTarget);
HWY_EXPORT(SumSoftplusOnTarget);
HWY_EXPORT(SumExpOnTarget);
HWY_EXPORT(PredictOnTarget);
HWY_EXPORT(AddDerivativesOnTarget);
HWY_EXPORT(SumExponentialsOnTarget);
HWY_EXPORT(SumDeviationsOnTarget);

void MapArray(ArrayFunction function, const double* a, const double* b,
              size_t count, double* out) {
  HWY_DYNAMIC_DISPATCH(MapArrayOnTarget)(function, a, b, count, out);
}

double SumSoftplus(const RowBlock& block, const double* weights) {
  return HWY_DYNAMIC_DISPATCH(SumSoftplusOnTarget)(block, weights);
}

double SumExp(const RowBlock& block, const double* weights) {
  return HWY_DYNAMIC_DISPATCH(SumExpOnTarget)(block, weights);
}

void AddSoftplusDerivatives(const RowBlock& block, const double* weights,
                            double* gradient, double* hessian) {
  HWY_DYNAMIC_DISPATCH(AddDerivativesOnTarget)
  (true, block, weights, gradient, hessian);
}

void AddExpDerivatives(const RowBlock& block, const double* weights,
                       double* gradient, double* hessian) {
  HWY_DYNAMIC_DISPATCH(AddDerivativesOnTarget)
  (false, block, weights, gradient, hessian);
}

void Predict(const RowBlock& block, const double* weights, double* out) {
  HWY_DYNAMIC_DISPATCH(PredictOnTarget)(block, weights, out);
}

Exponentials SumExponentials(const double* a, double sign, const double* b,
                             size_t count) {
  return HWY_DYNAMIC_DISPATCH(SumExponentialsOnTarget)(a, sign, b, count);
}

Deviations SumDeviations(const double* weights, const double* values,
                         double center, size_t count) {
  return HWY_DYNAMIC_DISPATCH(SumDeviationsOnTarget)(weights, values, center,
                                                     count);
}

}  // namespace localmass::core
#endif  // HWY_ONCE
