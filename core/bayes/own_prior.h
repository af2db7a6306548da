// Which prior a posterior was made with, and whether a given one is that.
#ifndef CORE_BAYES_OWN_PRIOR_H_
#define CORE_BAYES_OWN_PRIOR_H_

#include <vector>

#include "absl/status/statusor.h"
#include "core/bayes/null_reader.h"

namespace localmass::core {

// The priors that a posterior was made from: its own first, and where that is a
// posterior, each earlier one. Constraints are no data, so each prior carries
// those that came after it. Empty for any other measure.
std::vector<Measure> PriorsBehind(const Measure& posterior,
                                  const Context& context);

// Warns where a term of the prior may have been written as a formula.
void WarnOfPriorInFormula(const Measure& posterior, Work& work);

// Whether two priors are shown to give one parameter different Bayes factors.
absl::StatusOr<bool> PriorsDiffer(const NullReading& given, NullReader& own,
                                  int64_t coordinate,
                                  const NullHypothesis& null, Work& work);

// Whether the posterior's support shows that it did not come from the prior.
absl::StatusOr<bool> SupportsDiffer(const NullReading& prior,
                                    const NullReading& posterior,
                                    const Measure& whole, int64_t coordinate,
                                    double center, Work& work);

}  // namespace localmass::core

#endif  // CORE_BAYES_OWN_PRIOR_H_
