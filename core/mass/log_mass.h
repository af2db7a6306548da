#ifndef CORE_MASS_LOG_MASS_H_
#define CORE_MASS_LOG_MASS_H_

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/numerics/log_math.h"

namespace localmass::core {

// The logarithm of a probability, and that logarithm's absolute error. Next to
// probability 1, both are small in proportion to the complement.
struct LogMass {
  static LogMass Of(const Scaled& mass) {
    return {.value = std::min(mass.Log(), 0.0), .error = mass.RelativeError()};
  }

  static LogMass OfComplement(const Scaled& complement) {
    const double rest = std::min(std::exp(complement.Log()), 1.0);
    if (rest == 0) return {.value = 0};
    return {.value = std::log1p(-rest),
            .error = rest / (1 - rest) * complement.RelativeError()};
  }

  LogValue AsLog() const { return {value, error}; }
  Scaled AsScaled() const { return Scaled::FromLog(value, error); }

  Scaled Complement() const {
    return {.log_scale = 0,
            .value = -std::expm1(value),
            .error = value == kLogZero ? 0 : std::exp(value) * error};
  }

  double value = kLogZero;
  double error = 0;
};
using LogMasses = std::vector<LogMass>;  // One for each radius.

// The mass of a mixture. It sums the complement too, which is the accurate one
// of the two next to 1.
class MixtureSum {
 public:
  void Add(double log_weight, const LogMass& mass) {
    inside_ += mass.AsScaled().TimesExp(log_weight);
    if (mass.value < 0) outside_ += mass.Complement().TimesExp(log_weight);
    ++terms_;
  }

  LogMass Total() const {
    const bool large = inside_.Log() > -kLog2;
    Scaled sum = large ? outside_ : inside_;
    if (sum.log_scale > kLogZero) {
      // The weights' logarithms and the sum were rounded.
      sum.error += sum.value * kEpsilon * (std::sqrt(terms_) - sum.log_scale);
    }
    return large ? LogMass::OfComplement(sum) : LogMass::Of(sum);
  }

 private:
  Scaled inside_;
  Scaled outside_;
  double terms_ = 0;
};

}  // namespace localmass::core

#endif  // CORE_MASS_LOG_MASS_H_
