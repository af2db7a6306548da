// From kLarge on, each function has an asymptotic series in 1 / x (Stirling's,
// and its derivatives), whose terms are differenced one by one. Below that, the
// recurrences raise x first.

#include "core/numerics/log_beta.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/numerics/log_math.h"
#include "core/numerics/special_functions.h"

namespace localmass::core {
namespace {

// The first term that is left out is then below 1e-16 of the sum.
constexpr double kLarge = 14;
// B(2), B(4), ...
constexpr std::array kBernoulli = {1.0 / 6,  -1.0 / 30,     1.0 / 42, -1.0 / 30,
                                   5.0 / 66, -691.0 / 2730, 7.0 / 6};

// lgamma(x) - ((x - 1/2) log x - x + log(2 pi) / 2)
double StirlingRemainder(double x) {
  double sum = 0;
  for (size_t k = kBernoulli.size(); k > 0; --k) {
    const auto order = static_cast<double>(2 * k);
    sum = sum / Square(x) + kBernoulli[k - 1] / (order * (order - 1));
  }
  return sum / x;
}

// x^-power - (x + step)^-power, given log(1 + step / x).
double PowerFall(double x, double log_ratio, double power) {
  return -std::pow(x, -power) * std::expm1(-power * log_ratio);
}

}  // namespace

double LogBeta(double a, double b) {
  const auto [small, large] = std::minmax(a, b);
  if (large < kLarge) return LogGamma(a) + LogGamma(b) - LogGamma(a + b);
  const double log_ratio = std::log1p(small / large);  // Of the sum to `large`.
  const double log_sum = std::log(large) + log_ratio;
  const double shared = StirlingRemainder(large) - StirlingRemainder(a + b) -
                        (large - 0.5) * log_ratio;
  if (small < kLarge) return shared + LogGamma(small) + small * (1 - log_sum);
  return shared + StirlingRemainder(small) + kLogSqrt2Pi - log_sum / 2 -
         (small - 0.5) * std::log1p(large / small);
}

double DigammaRise(double x, double step) {
  double rise = 0;
  while (x < kLarge) {
    rise += step / (x + step) / x;
    x += 1;
  }
  const double log_ratio = std::log1p(step / x);
  rise += log_ratio + PowerFall(x, log_ratio, 1) / 2;
  double order = 0;
  for (const double bernoulli : kBernoulli) {
    order += 2;
    rise += bernoulli / order * PowerFall(x, log_ratio, order);
  }
  return rise;
}

double TrigammaFall(double x, double step) {
  double fall = 0;
  while (x < kLarge) {
    fall += step / (x + step) * (1 / x + 1 / (x + step)) / x;
    x += 1;
  }
  const double log_ratio = std::log1p(step / x);
  fall += PowerFall(x, log_ratio, 1) + PowerFall(x, log_ratio, 2) / 2;
  double power = 1;
  for (const double bernoulli : kBernoulli) {
    power += 2;
    fall += bernoulli * PowerFall(x, log_ratio, power);
  }
  return fall;
}

}  // namespace localmass::core
