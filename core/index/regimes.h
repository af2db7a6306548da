#ifndef CORE_INDEX_REGIMES_H_
#define CORE_INDEX_REGIMES_H_

#include "localmass/core/mass_index.h"

namespace localmass::core {

inline Estimate Exactly(double value) { return {value, value, value}; }

// Each of these sets the fields that follow from a regime, and says so in the
// derivation. The dimension must be set.

// For a hole, an atom, and decay that is faster or slower than every power.
void ConcludeDegenerate(Regime regime, MassIndex& index);

void ConcludePowerLaw(const Estimate& exponent,
                      const std::optional<Estimate>& log_index,
                      MassIndex& index);

}  // namespace localmass::core

#endif  // CORE_INDEX_REGIMES_H_
