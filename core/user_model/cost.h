// What a call on a user's model takes, apart from the caller's own work.
#ifndef CORE_USER_MODEL_COST_H_
#define CORE_USER_MODEL_COST_H_

#include <algorithm>

#include "core/measure/size.h"
#include "core/sampler/limits.h"

namespace localmass::core {

// How many corrected draws are kept of so many coordinates.
inline double CorrectedRows(double coordinates) {
  return std::clamp(8e6 / coordinates, 800.0, 12'800.0);
}

// `values` counts the parameters and the transformed ones.
inline Demand DemandOfUserModel(double dimension, double values) {
  constexpr double kTypicalGradients = 200'000;
  const double frames = (kMostSlices + 24) * dimension * dimension;
  const double chains = 12.0 * kMostSlices * kChainsInSlice * (dimension + 12);
  const double draws =
      2 * CorrectedRows(1) * dimension + 4 * CorrectedRows(values) * values;
  return {.evaluations = kTypicalGradients * (4 + dimension),
          .working_bytes = sizeof(double) * (frames + chains + draws)};
}

}  // namespace localmass::core

#endif  // CORE_USER_MODEL_COST_H_
