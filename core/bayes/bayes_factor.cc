#include "localmass/core/bayes_factor.h"

#include "core/bayes/cost.h"

namespace localmass::core {

Demand BayesFactorsDemand(const MeasureSize&, const MeasureSize&) { return {}; }

absl::StatusOr<BayesFactors> ComputeBayesFactors(const std::optional<Measure>&,
                                                 const Measure&,
                                                 const BayesFactorOptions&,
                                                 const Context&) {
  return absl::UnimplementedError("Bayes factors are not implemented yet");
}

}  // namespace localmass::core
