#ifndef CORE_NUMERICS_SPECIAL_FUNCTIONS_H_
#define CORE_NUMERICS_SPECIAL_FUNCTIONS_H_

#include <optional>

#include "core/numerics/line_point.h"

namespace localmass::core {

// log(1 + x) - x
double Log1pMinusX(double x);

double LogGamma(double x);
double Digamma(double x);
double Trigamma(double x);

// Of the unit sphere in R^d.
double LogSphereArea(double dimension);

// The z with P(Z < z) = probability, for a standard normal.
double NormalQuantile(double probability);

// log(Gamma(x + 1/2) / Gamma(x)), without the cancellation at large x.
double LogGammaHalfStep(double x);

// The log density of a gamma law with mean 1 is the sum of these two. Neither
// has large terms that cancel, whatever the shape.
double LogUnitGammaConstant(double shape);
double LogUnitGammaKernel(double shape, double x, double log_x);

// log P(Z > z) for a standard normal; at least kLogFloor.
double LogNormalTail(double z);

// P(low < Z < high) for a standard normal, to some tens of roundings of the
// nearer end's density. `length` is high - low, without its cancellation.
double NormalMassBetween(double low, double high, double length);

// log(e^x E1(x)). The logarithm of x serves where x is out of range.
double LogScaledExponentialIntegral(double log_x, double x);

// Logarithms of the regularised incomplete functions: the mass to one side of
// x. Absent where that is near underflow, or a shape is too large for them to
// be quick and accurate.
std::optional<double> LogGammaTail(double shape, double x, Side side);
std::optional<double> LogBetaTail(double a, double b, double x, Side side);

// log I_x(a, a) for x <= 1/2, at any depth.
double LogSymmetricBetaTail(double a, double log_x);

}  // namespace localmass::core

#endif  // CORE_NUMERICS_SPECIAL_FUNCTIONS_H_
