#ifndef CORE_POSTERIOR_CONJUGATE_H_
#define CORE_POSTERIOR_CONJUGATE_H_

#include "absl/status/status.h"
#include "core/exec/work.h"
#include "core/posterior/form.h"

namespace localmass::core {

// Where Gaussian regressions update a prior that is made of Gaussians and
// atoms. Otherwise the result has no closed form.
absl::StatusOr<PosteriorForm> ConjugateForm(
    const PosteriorDefinition& posterior, Work& work);

}  // namespace localmass::core

#endif  // CORE_POSTERIOR_CONJUGATE_H_
