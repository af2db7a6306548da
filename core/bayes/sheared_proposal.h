// A proposal for a density in which one coordinate is kept inside an interval.
//
// An ellipse fits such a density badly, because the coordinate piles up at an
// end. This draws the coordinate from a table of its marginal. It draws the
// others from a proposal fitted with the coordinate held still, and then moves
// them along the line that their mean follows.
#ifndef CORE_BAYES_SHEARED_PROPOSAL_H_
#define CORE_BAYES_SHEARED_PROPOSAL_H_

#include <cstdint>

#include "absl/status/status.h"
#include "core/inference/fitted_sampler.h"

namespace localmass::core {

struct CoordinateRange {
  size_t coordinate = 0;
  double from = 0;
  double to = 0;
};

// Adds that proposal to a sampler, whose own parts stay as a guard. The
// sampler's region is the whole space, and the last of its component's
// likelihoods is the indicator of the range.
absl::Status AddShearedProposal(const CoordinateRange& range, uint64_t seed,
                                FittedSampler& sampler, Work& work);

}  // namespace localmass::core

#endif  // CORE_BAYES_SHEARED_PROPOSAL_H_
