#include "core/numerics/special_functions.h"

#include <algorithm>
#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/expint.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <boost/math/special_functions/log1p.hpp>
#include <boost/math/special_functions/trigamma.hpp>
#include <boost/math/tools/fraction.hpp>
#include <cmath>
#include <numbers>
#include <utility>

namespace localmass::core {
namespace {

namespace policies = boost::math::policies;
constexpr policies::policy<policies::promote_double<false>,
                           policies::domain_error<policies::ignore_error>,
                           policies::pole_error<policies::ignore_error>,
                           policies::overflow_error<policies::ignore_error>,
                           policies::evaluation_error<policies::ignore_error>,
                           policies::rounding_error<policies::ignore_error>>
    kPolicy;

constexpr double kSmallestTail = 1e-250;
constexpr double kLargestTailShape = 1000;

std::optional<double> LogIfInRange(double tail) {
  if (!(tail >= kSmallestTail && tail <= 1)) return std::nullopt;
  return std::log(tail);
}

// 1 - factor(1) (1 - factor(2) (1 - ...)): an asymptotic series.
template <typename Factor>
double AlternatingSeries(int terms, Factor factor) {
  double sum = 1;
  for (int n = terms; n > 0; --n) sum = 1 - factor(n) * sum;
  return sum;
}

// The terms of the continued fraction for I_x(a, a), DLMF 8.17.22.
struct SymmetricBetaFraction {
  using result_type = std::pair<double, double>;

  result_type operator()() {
    const double m = std::floor(index / 2);
    const double top = index == 2 * m ? m * (a - m) : -(a + m) * (2 * a + m);
    const double term = top * x / ((a + index - 1) * (a + index));
    index += 1;
    return {term, 1};
  }

  double a;
  double x;
  double index = 1;
};

}  // namespace

double Log1pMinusX(double x) { return boost::math::log1pmx(x, kPolicy); }

// Unlike std::lgamma, this writes no global and so is safe on any thread.
double LogGamma(double x) { return boost::math::lgamma(x, kPolicy); }

double LogGammaHalfStep(double x) {
  if (x > 1e6) return std::log(x) / 2 - 1 / (8 * x);
  return -std::log(boost::math::tgamma_delta_ratio(x, 0.5, kPolicy));
}

double LogUnitGammaConstant(double shape) {
  if (shape < 12) return shape * (std::log(shape) - 1) - LogGamma(shape);
  const double y = 1 / Square(shape);
  double stirling = 0;
  for (const double term : {1.0 / 156, -691.0 / 360360, 1.0 / 1188, -1.0 / 1680,
                            1.0 / 1260, -1.0 / 360, 1.0 / 12}) {
    stirling = stirling * y + term;
  }
  return std::log(shape) / 2 - kLogSqrt2Pi - stirling / shape;
}

double LogUnitGammaKernel(double shape, double x, double log_x) {
  if (x > 0.5 && x < 2) {
    return shape * Log1pMinusX(x - 1) - std::log(x);
  }
  const double power = shape == 1 ? 0 : (shape - 1) * log_x;
  return std::max(power - shape * (x - 1), kLogFloor);
}

double Digamma(double x) { return boost::math::digamma(x, kPolicy); }
double Trigamma(double x) { return boost::math::trigamma(x, kPolicy); }

double LogSphereArea(double dimension) {
  return kLog2 + dimension / 2 * kLogPi - LogGamma(dimension / 2);
}

double NormalQuantile(double probability) {
  return -std::numbers::sqrt2 * boost::math::erfc_inv(2 * probability, kPolicy);
}

double LogNormalTail(double z) {
  if (z < 0) return std::log1p(-std::erfc(-z / std::numbers::sqrt2) / 2);
  if (z < 20) return std::log(std::erfc(z / std::numbers::sqrt2) / 2);
  const double step = 1 / Square(z);
  const double series =
      AlternatingSeries(10, [step](int n) { return (2 * n - 1) * step; });
  return std::max(-Square(z) / 2 - kLogSqrt2Pi + std::log(series / z),
                  kLogFloor);
}

double NormalMassBetween(double low, double high, double length) {
  const double middle = (low + high) / 2;
  const double half = length / 2;
  if (half * (1 + std::abs(middle)) < 0.25) {
    // The density's Taylor series at the middle: term n is He_n half^n / n!.
    double even = 1;
    double odd = middle * half;
    double sum = 1;
    for (int n = 2; std::abs(even) + std::abs(odd) > kEpsilon / 8; n += 2) {
      even = half * (middle * odd - half * even) / n;
      odd = half * (middle * even - half * odd) / (n + 1);
      sum += even / (n + 1);
    }
    return length * sum * std::exp(-Square(middle) / 2 - kLogSqrt2Pi);
  }
  const auto tail = [](double z) {
    return z > 38 ? 0 : std::erfc(z / std::numbers::sqrt2) / 2;
  };
  return middle > 0 ? tail(low) - tail(high) : tail(-high) - tail(-low);
}

double LogScaledExponentialIntegral(double log_x, double x) {
  if (log_x < -42) return std::log(-std::numbers::egamma - log_x);
  if (x < 100) {
    return std::log(std::exp(x) * boost::math::expint(1, x, kPolicy));
  }
  return std::log(AlternatingSeries(20, [x](int n) { return n / x; })) - log_x;
}

std::optional<double> LogGammaTail(double shape, double x, Side side) {
  if (shape > kLargestTailShape || x < kSmallestTail || x > 1e6) {
    return std::nullopt;
  }
  return LogIfInRange(side == Side::kBelow
                          ? boost::math::gamma_p(shape, x, kPolicy)
                          : boost::math::gamma_q(shape, x, kPolicy));
}

std::optional<double> LogBetaTail(double a, double b, double x, Side side) {
  if (std::max(a, b) > kLargestTailShape || x < kSmallestTail) {
    return std::nullopt;
  }
  return LogIfInRange(side == Side::kBelow
                          ? boost::math::ibeta(a, b, x, kPolicy)
                          : boost::math::ibetac(a, b, x, kPolicy));
}

double LogSymmetricBetaTail(double a, double log_x) {
  const double x = std::min(std::exp(log_x), 0.5);
  // x^a (1 - x)^a / (a B(a, a)), by the duplication formula.
  const double log_spread = x > 0.25 ? std::log1p(-Square(1 - 2 * x))
                                     : 2 * kLog2 + log_x + std::log1p(-x);
  const double log_front =
      a * log_spread + LogGammaHalfStep(a) - kLogPi / 2 - std::log(2 * a);
  SymmetricBetaFraction fraction{.a = a, .x = x};
  if (x < kEpsilon * kEpsilon) return log_front;
  return log_front - std::log1p(boost::math::tools::continued_fraction_a(
                         fraction, kEpsilon));
}

}  // namespace localmass::core
