#ifndef CORE_NUMERICS_CHEBYSHEV_H_
#define CORE_NUMERICS_CHEBYSHEV_H_

#include <array>

namespace localmass::core {

// A polynomial on [-1, 1], by its values at ChebyshevNodes().
using ChebyshevValues = std::array<double, 20>;

// All are strictly inside the interval.
const ChebyshevValues& ChebyshevNodes();

double Interpolate(const ChebyshevValues& values, double t);

// The size of the last two Chebyshev coefficients. It exceeds the error of the
// interpolation where the function is analytic well beyond the interval.
double TruncationError(const ChebyshevValues& values);

}  // namespace localmass::core

#endif  // CORE_NUMERICS_CHEBYSHEV_H_
