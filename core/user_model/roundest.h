#ifndef CORE_USER_MODEL_ROUNDEST_H_
#define CORE_USER_MODEL_ROUNDEST_H_

#include <cmath>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"

namespace localmass::core {

// The decimal of the fewest digits that is within `error` of the value. A bound
// or an exponent that was measured is most likely that.
inline double RoundestWithin(double value, double error) {
  if (std::abs(value) <= error) return 0;
  for (int digits = 1; digits < 17; ++digits) {
    double rounded = 0;
    if (absl::SimpleAtod(absl::StrFormat("%.*g", digits, value), &rounded) &&
        std::abs(rounded - value) <= error) {
      return rounded;
    }
  }
  return value;
}

}  // namespace localmass::core

#endif  // CORE_USER_MODEL_ROUNDEST_H_
