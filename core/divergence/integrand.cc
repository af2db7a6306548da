#include "core/divergence/integrand.h"

#include <algorithm>
#include <cmath>

namespace localmass::core {
namespace {

// f(u) / max(1, u), with u = e^x. f is alpha times the second divided
// difference of t -> e^(t x) over 0, alpha and 1.
double BoundedGenerator(double x, double alpha) {
  const double rest = 1 - alpha;
  if (x > 0.5) {
    return alpha * x *
           (Exprel(-rest * x) - std::exp(-rest * x) * Exprel(-alpha * x));
  }
  if (x < -0.5) {
    return -alpha * x *
           (Exprel(alpha * x) - std::exp(alpha * x) * Exprel(rest * x));
  }
  double term = x * x / 2;
  double powers = 1;  // 1 + alpha + ... + alpha^(n - 2)
  double sum = term;
  for (int n = 3; std::abs(term) > kEpsilon / 32 * sum; ++n) {
    term *= x / n;
    powers = 1 + alpha * powers;
    sum += term * powers;
  }
  return alpha * sum * std::exp(-std::max(x, 0.0));
}

// The size of BoundedGenerator's derivative.
double Steepness(double x, double alpha) {
  if (x > 0) return -std::exp(-(1 - alpha) * x) * std::expm1(-alpha * x);
  return -alpha * x * std::exp(alpha * x) * Exprel((1 - alpha) * x);
}

}  // namespace

double LogGenerator(double log_ratio, double alpha) {
  return std::log(BoundedGenerator(log_ratio, alpha)) +
         std::max(log_ratio, 0.0);
}

Scaled SingularPart(const Scaled& mass, double alpha) {
  if (mass.Log() == kLogZero) return {};
  if (alpha == 1) return Scaled::FromLog(kInfinity);
  return mass.TimesExp(std::log(alpha / (1 - alpha)));
}

Scaled ReKlIntegrand(const LogValue& log_p, const LogValue& log_q,
                     double alpha) {
  if (log_q.value == kLogZero) {
    return log_p.value == kLogZero ? Scaled{}
                                   : Scaled::FromLog(log_p.value, log_p.error);
  }
  if (log_p.value == kLogZero) {
    return SingularPart(Scaled::FromLog(log_q.value, log_q.error), alpha);
  }
  return ReKlIntegrand(log_p, log_q,
                       {log_q.value - log_p.value, log_p.error + log_q.error},
                       alpha);
}

Scaled ReKlIntegrand(const LogValue& log_p, const LogValue& log_q,
                     const LogValue& log_ratio, double alpha) {
  const auto [x, doubt] = log_ratio;
  const LogValue& larger = x > 0 ? log_q : log_p;
  const double value = BoundedGenerator(x, alpha);
  const double relative_error = larger.error + 16 * kEpsilon;
  double error = Steepness(x, alpha) * doubt;
  // Near alpha = 1 the value is as large as x, and its error could overflow.
  if (value > 1e6) {
    return Scaled::FromLog(larger.value + std::log(value),
                           relative_error + error / value);
  }
  error += value * relative_error;
  // At x = 0 the slope vanishes, and the curvature takes over.
  if (std::abs(x) < 2 * doubt) error += alpha * doubt * std::min(doubt, 1.0);
  return {.log_scale = larger.value, .value = value, .error = error};
}

BothWays Disjoint(const Scaled& p, const Scaled& q, double alpha) {
  return {.forward = {.total = p + SingularPart(q, alpha), .singular_mass = q},
          .reverse = {.total = q + SingularPart(p, alpha), .singular_mass = p}};
}

void DivergenceProduct::Multiply(double divergence, double times) {
  const double rest = 1 - alpha_;
  sum_ += times * (rest == 0
                       ? divergence
                       : -std::log1p(-std::min(rest * divergence, 1.0)) / rest);
}

double DivergenceProduct::value() const {
  const double rest = 1 - alpha_;
  return rest == 0 ? sum_ : -std::expm1(-rest * sum_) / rest;
}

}  // namespace localmass::core
