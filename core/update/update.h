// The steps from a prior and its factors to a normalised posterior.
#ifndef CORE_UPDATE_UPDATE_H_
#define CORE_UPDATE_UPDATE_H_

#include <vector>

#include "absl/status/statusor.h"
#include "core/exec/work.h"
#include "core/sampling/piece.h"
#include "core/sampling/term.h"
#include "localmass/core/posterior.h"

namespace localmass::core {

// Sets only the prior and the likelihood. Refuses bad factors, and a posterior
// that its structure shows to be improper.
absl::StatusOr<Update> CheckedUpdate(const Measure& prior,
                                     std::vector<Factor> factors, Work& work);

// Sets the normaliser, and one of the ways of holding a posterior.
absl::Status Normalise(Update& update, Work& work);

absl::StatusOr<std::vector<Term>> PriorTerms(const Update& update, Work& work);

// Ways to sample these terms of the prior, times the likelihood.
absl::StatusOr<std::vector<Piece>> FitPosterior(std::vector<Term> terms,
                                                const Update& update,
                                                Work& work);

}  // namespace localmass::core

#endif  // CORE_UPDATE_UPDATE_H_
