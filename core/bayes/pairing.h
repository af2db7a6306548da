#ifndef CORE_BAYES_PAIRING_H_
#define CORE_BAYES_PAIRING_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/exec/work.h"
#include "core/naming/matching.h"
#include "localmass/core/bayes_factor.h"

namespace localmass::core {

struct TestedParameter {
  int64_t coordinate = 0;  // Among those that the options select.
  int64_t in_posterior = 0;
  int64_t in_prior = 0;
};

struct Pairing {
  int64_t dimension = 0;  // Of the selection.
  // Its target is the selection, and its approximation is the prior.
  Matching matching;
  std::vector<TestedParameter> parameters;
};

// Finds the parameters that both measures have, and warns of the others. The
// result refers to the options' variables.
absl::StatusOr<Pairing> PairParameters(const std::optional<Measure>& prior,
                                       const Measure& posterior,
                                       const BayesFactorOptions& options,
                                       Work& work);

}  // namespace localmass::core

#endif  // CORE_BAYES_PAIRING_H_
