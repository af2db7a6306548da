// Each parameter's credible interval, median and P(w > 0).
#ifndef CORE_MODEL_MARGINALS_H_
#define CORE_MODEL_MARGINALS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "core/exec/work.h"
#include "core/family/line_measure.h"
#include "core/inference/weighted_sample.h"
#include "localmass/core/model.h"

namespace localmass::core {

// The mass on each side of the credible interval.
inline constexpr double kCredibleTail = 0.025;

// `rounding` is the relative error of both parameters.
MarginalSummary MarginalOfNormal(double mean, double deviation,
                                 double rounding);

// By inverting the distribution function. `rounding` is the error that the
// law's own parameters may put on a probability.
absl::StatusOr<MarginalSummary> MarginalOfLaw(const LineMeasure& law,
                                              double rounding, Work& work);

// One for each coordinate. `missing` is a share of the mass that the sample may
// not have reached.
absl::StatusOr<std::vector<MarginalSummary>> MarginalsOfSample(
    const WeightedSample& sample, double missing, Work& work);

// Narrows the errors with what a sample cannot show: that all the mass lies
// from `least` to `most`. `may_be_zero` is whether 0 can be an atom.
void ConfineMarginal(double least, double most, bool may_be_zero,
                     MarginalSummary& marginal);
// The same for each coordinate, with the prior's support where that is known.
void ConfineToPrior(const Measure& prior,
                    std::vector<MarginalSummary>& marginals);

}  // namespace localmass::core

#endif  // CORE_MODEL_MARGINALS_H_
