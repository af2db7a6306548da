// Each of these keeps an estimate as a guess, and takes away all that it
// claims.
#ifndef CORE_USER_MODEL_WITHHOLD_H_
#define CORE_USER_MODEL_WITHHOLD_H_

#include "core/numerics/log_math.h"
#include "localmass/core/re_kl.h"

namespace localmass::core {

inline void Withhold(BallMass& ball) {
  ball = {.radius = ball.radius,
          .log_mass = {ball.log_mass.value, kLogZero, 0},
          .undetermined = true};
}

// Of a ball in which either mass is undetermined.
inline void WithholdBounds(ReKlAtRadius& ball) {
  for (DirectedReKl* direction :
       {&ball.approximation_to_target, &ball.target_to_approximation}) {
    direction->relative_error = direction->log_absolute_bound = kInfinity;
    if (direction->normalized)
      direction->normalized = {direction->normalized->log_divergence, kInfinity,
                               0, kInfinity};
  }
  if (ball.log_mass_ratio)
    ball.log_mass_ratio = {ball.log_mass_ratio->value, -kInfinity, kInfinity};
}

}  // namespace localmass::core

#endif  // CORE_USER_MODEL_WITHHOLD_H_
