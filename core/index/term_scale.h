#ifndef CORE_INDEX_TERM_SCALE_H_
#define CORE_INDEX_TERM_SCALE_H_

#include <optional>

#include "absl/status/statusor.h"
#include "core/sampling/term.h"

namespace localmass::core {

struct TermScale {
  LocalScale scale;  // Its constant means something only for an atom.
  // Where the density on its own subspace is continuous and positive.
  std::optional<double> log_density;
};

// By the theorems on updating; undecided where their conditions cannot be
// checked. Refuses a term that they show to have infinite mass there.
absl::StatusOr<TermScale> ScaleOfTerm(const Term& term, Broadcast center,
                                      Work& work);

}  // namespace localmass::core

#endif  // CORE_INDEX_TERM_SCALE_H_
