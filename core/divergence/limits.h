#ifndef CORE_DIVERGENCE_LIMITS_H_
#define CORE_DIVERGENCE_LIMITS_H_

#include <cstdint>
#include <optional>
#include <string>

#include "core/family/line_measure.h"
#include "localmass/core/mass_index.h"
#include "localmass/core/re_kl.h"

namespace localmass::core {

// What a pair of measures looks like in the smallest balls, past their scales.
struct LocalPair {
  // Whether the log density ratio stays tame. Only alpha = 1 depends on it.
  enum Control { kControlled, kUnknown, kSingular };

  struct Direction {
    // The limit of the divergence between the measures conditioned on the ball.
    std::optional<double> conditioned;
    Control control = kUnknown;
  };

  // The limit of log(q(B) / p(B)), if the two scales are the same.
  LogValue log_ratio;
  Direction forward;
  Direction reverse;
  bool ratio_known = true;
};

LocalPair CompareCells(const LineMeasure::LocalScales& p,
                       const LineMeasure::LocalScales& q, double alpha);

// A measure against itself.
LocalPair SamePair();

// Sets the order and the derivation where a scale was read from masses.
void StateNumericalOrder(const MassIndex& p, const MassIndex& q,
                         ReKlBounds& answer);

// Sets the order, the limits and the derivation.
void StateLimits(const LocalScale& p, const LocalScale& q,
                 const LocalPair& pair, bool identical, double alpha,
                 ReKlBounds& answer);

// Such as "0.00714 times the target's mass, a 140-fold loss".
std::string DescribeRatio(double log_ratio, int digits);

}  // namespace localmass::core

#endif  // CORE_DIVERGENCE_LIMITS_H_
