#ifndef CORE_POSTERIOR_ON_LINE_H_
#define CORE_POSTERIOR_ON_LINE_H_

#include "absl/status/status.h"
#include "core/exec/work.h"
#include "core/posterior/form.h"

namespace localmass::core {

// The law and the normaliser of a posterior on the line, by quadrature.
absl::StatusOr<PosteriorForm> FormOnLine(const PosteriorDefinition& posterior,
                                         Work& work);

}  // namespace localmass::core

#endif  // CORE_POSTERIOR_ON_LINE_H_
