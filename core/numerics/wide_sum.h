#ifndef CORE_NUMERICS_WIDE_SUM_H_
#define CORE_NUMERICS_WIDE_SUM_H_

#include <cmath>
#include <limits>

#include "core/numerics/log_math.h"

namespace localmass::core {

// A sum of millions of terms of any magnitude. In doubles, the roundings
// of equal terms would pile up instead of cancelling.
class WideSum {
 public:
  void Add(const Scaled& term) {
    if (term.log_scale == kLogZero) return;
    if (term.log_scale != last_log_scale_) {
      // Each change of scale rounds, so small ones wait.
      if (term.log_scale - log_scale_ > 2) {
        const double share = std::exp(log_scale_ - term.log_scale);
        value_ *= share;
        error_ *= share;
        log_scale_ = term.log_scale;
      }
      last_log_scale_ = term.log_scale;
      last_share_ = term.log_scale == log_scale_
                        ? 1
                        : std::exp(term.log_scale - log_scale_);
    }
    value_ += last_share_ * term.value;
    error_ += last_share_ * term.error;
    ++terms_;
  }

  Scaled Total() const {
    constexpr auto kRounding =
        static_cast<double>(std::numeric_limits<long double>::epsilon() / 2);
    const auto value = static_cast<double>(value_);
    return {log_scale_, value, error_ + terms_ * kRounding * value};
  }

 private:
  long double value_ = 0;
  double error_ = 0;
  double log_scale_ = kLogZero;
  double terms_ = 0;
  double last_log_scale_ = kLogZero;
  double last_share_ = 0;
};

}  // namespace localmass::core

#endif  // CORE_NUMERICS_WIDE_SUM_H_
