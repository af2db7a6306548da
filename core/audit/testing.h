#ifndef CORE_AUDIT_TESTING_H_
#define CORE_AUDIT_TESTING_H_

#include <cmath>
#include <numbers>

#include "localmass/core/measure.h"

// The standard normal law, for the audit's tests.
namespace localmass::core {

inline Measure Standard() { return Normal({}, {}).value(); }
inline double Cdf(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }

}  // namespace localmass::core

#endif  // CORE_AUDIT_TESTING_H_
