// The steps from a prior and its factors to a normalised posterior.
#ifndef CORE_POSTERIOR_NORMALISATION_H_
#define CORE_POSTERIOR_NORMALISATION_H_

#include <vector>

#include "absl/status/statusor.h"
#include "core/posterior/form.h"
#include "localmass/core/posterior.h"

namespace localmass::core {

// Checks the factors, and stretches the prior to their dimension.
absl::StatusOr<PosteriorDefinition> DefinePosterior(const Measure& prior,
                                                    std::vector<Factor> factors,
                                                    Work& work);

// The rest need any posterior within the prior to be normalised.

// By the first method that serves: conjugacy, quadrature, or sampling.
absl::StatusOr<PosteriorForm> FindForm(const PosteriorDefinition& posterior,
                                       Work& work);

absl::StatusOr<std::vector<Component>> PriorComponents(
    const PosteriorDefinition& posterior, Work& work);

// Samplers for these components of the prior, times the likelihood.
absl::StatusOr<std::vector<FittedSampler>> FitPosterior(
    std::vector<Component> components, const PosteriorDefinition& posterior,
    Work& work);

}  // namespace localmass::core

#endif  // CORE_POSTERIOR_NORMALISATION_H_
