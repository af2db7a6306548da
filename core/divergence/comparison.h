#ifndef CORE_DIVERGENCE_COMPARISON_H_
#define CORE_DIVERGENCE_COMPARISON_H_

#include <vector>

#include "absl/types/span.h"
#include "core/divergence/integrand.h"
#include "core/divergence/limits.h"
#include "core/mass/log_mass.h"
#include "core/measure/node.h"

namespace localmass::core {

// What each method of comparing two measures is given.
struct Pairing {
  const Measure& p;
  const Measure& q;
  Broadcast center;
  absl::Span<const double> radii;
  double alpha;
  LogMasses p_masses;
  LogMasses q_masses;
};

// What it gives back.
struct Comparison {
  std::vector<BothWays> balls;  // One for each radius.
  LocalPair local;
  const char* method = "";
};

}  // namespace localmass::core

#endif  // CORE_DIVERGENCE_COMPARISON_H_
