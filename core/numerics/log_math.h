#ifndef CORE_NUMERICS_LOG_MATH_H_
#define CORE_NUMERICS_LOG_MATH_H_

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

namespace localmass::core {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kEpsilon = std::numeric_limits<double>::epsilon();
inline constexpr double kLogZero = -kInfinity;
// Stands for a logarithm that is too negative for a double. Only what is truly
// zero may be kLogZero, since that decides supports and singular parts.
inline constexpr double kLogFloor = -1e300;
inline constexpr double kLog2 = std::numbers::ln2;
inline constexpr double kLogPi = 1.1447298858494001741;
inline constexpr double kLogSqrt2Pi = 0.91893853320467274178;

inline double Square(double x) { return x * x; }

// log(e^a + e^b)
inline double LogAddExp(double a, double b) {
  const double high = std::max(a, b);
  if (std::isinf(high)) return high;
  return high + std::log1p(std::exp(std::min(a, b) - high));
}

// log(1 + e^x)
inline double Softplus(double x) { return LogAddExp(0, x); }

// log(1 - e^x), for x <= 0.
inline double LogOneMinusExp(double x) {
  return x > -kLog2 ? std::log(-std::expm1(x)) : std::log1p(-std::exp(x));
}

// (e^x - 1) / x
inline double Exprel(double x) { return x == 0 ? 1 : std::expm1(x) / x; }

// A logarithm and its absolute error.
struct LogValue {
  double value = kLogZero;
  double error = 0;
};

// A quantity (value +- error) * e^log_scale, of any magnitude. The error is
// absolute, so it still means something where the value is 0.
struct Scaled {
  static Scaled FromLog(double log, double relative_error = 0) {
    return {.log_scale = log, .value = 1, .error = relative_error};
  }

  // Keeps both parts in range however many terms are added.
  Scaled& operator+=(const Scaled& other) {
    if (other.log_scale == kLogZero) return *this;
    if (other.log_scale > log_scale) {
      const Scaled smaller = *this;
      *this = other;
      return *this += smaller;
    }
    const double share = other.log_scale == log_scale
                             ? 1
                             : std::exp(other.log_scale - log_scale);
    value += share * other.value;
    error += std::isinf(other.error) ? kInfinity : share * other.error;
    return *this;
  }

  Scaled TimesExp(double log_factor) const {
    if (log_scale == kLogZero) return {};
    return {
        .log_scale = log_scale + log_factor, .value = value, .error = error};
  }

  double Log() const { return LogOf(value); }
  double LogUpper() const { return LogOf(std::max(value, 0.0) + error); }
  double RelativeError() const {
    if (error == 0 || std::isinf(log_scale)) return 0;
    return value > 0 ? error / value : kInfinity;
  }

  double log_scale = kLogZero;
  double value = 0;
  double error = 0;

 private:
  double LogOf(double part) const {
    return part > 0 && log_scale > kLogZero ? log_scale + std::log(part)
                                            : kLogZero;
  }
};

inline Scaled operator+(Scaled a, const Scaled& b) { return a += b; }

}  // namespace localmass::core

#endif  // CORE_NUMERICS_LOG_MATH_H_
