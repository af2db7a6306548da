#ifndef CORE_POSTERIOR_FORM_H_
#define CORE_POSTERIOR_FORM_H_

#include <memory>
#include <optional>
#include <vector>

#include "core/inference/fitted_sampler.h"

namespace localmass::core {

// A checked prior and likelihood, of one dimension.
struct PosteriorDefinition {
  Measure prior;
  std::shared_ptr<const Likelihood> likelihood;
};

// What normalising a posterior finds.
struct PosteriorForm {
  LogValue log_normaliser;
  std::vector<Warning> warnings;  // They bear on every answer.

  // Where it is a mixture of Gaussians.
  std::optional<Measure> closed_form;
  // Where it is on the line, with a closed form or without.
  std::optional<LineMeasure> line;
  // Where it is neither: a sampler for each of the prior's components.
  std::vector<FittedSampler> samplers;
};

}  // namespace localmass::core

#endif  // CORE_POSTERIOR_FORM_H_
