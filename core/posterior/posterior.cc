// The factories of posteriors.
#include "localmass/core/posterior.h"

#include <utility>

#include "core/exec/input_checks.h"
#include "core/exec/status_macros.h"
#include "core/measure/structure.h"
#include "core/posterior/deferred.h"
#include "core/posterior/normalisation.h"
#include "core/posterior/posterior_law.h"

namespace localmass::core {

absl::StatusOr<Measure> DeferredPosterior(const Measure& prior,
                                          std::vector<Factor> factors,
                                          const Context& context,
                                          std::string path) {
  LOCALMASS_RETURN_IF_ERROR(CheckContext(context));
  LOCALMASS_ASSIGN_OR_RETURN(const int depth, DepthAbove("prior", {&prior, 1}));
  if (factors.empty()) return prior;
  Work work(context);
  LOCALMASS_ASSIGN_OR_RETURN(PosteriorDefinition definition,
                             DefinePosterior(prior, std::move(factors), work));
  const int64_t dimension = definition.prior.dimension();
  return MakeMeasure({dimension, depth,
                      PosteriorNode{std::make_shared<const PosteriorLaw>(
                          std::move(definition), context, std::move(path))}});
}

absl::StatusOr<Measure> Posterior(const Measure& prior,
                                  std::vector<Factor> factors,
                                  const Context& context) {
  LOCALMASS_ASSIGN_OR_RETURN(
      Measure posterior,
      DeferredPosterior(prior, std::move(factors), context, ""));
  LOCALMASS_RETURN_IF_ERROR(NormalisePosteriors(posterior, context));
  return posterior;
}

}  // namespace localmass::core
