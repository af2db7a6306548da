#ifndef CORE_INDEX_CURVE_FIT_H_
#define CORE_INDEX_CURVE_FIT_H_

#include "absl/types/span.h"

namespace localmass::core {

// A point of a mass curve: depth = log(1 / r) and fall = -log m(r).
struct CurvePoint {
  double depth = 0;
  double fall = 0;
};

// Each model is fall = c + a * depth, plus a term of its own.
enum class CurveModel {
  kPower,      // None.
  kLogFactor,  // -b * log(depth + shift), as the unit of r is arbitrary.
  kTransient,  // A multiple of r^k, which dies out and leaves b = 0.
};

struct CurveFit {
  double exponent = 0;      // a
  double log_exponent = 0;  // b
  // Standard errors.
  double exponent_error = 0;
  double log_exponent_error = 0;
  double residual = 0;  // Root mean square, per degree of freedom.
};

// Least squares on points of rising depth: at least three for kPower, and at
// least five for the others.
CurveFit FitCurve(absl::Span<const CurvePoint> points, CurveModel model);

}  // namespace localmass::core

#endif  // CORE_INDEX_CURVE_FIT_H_
