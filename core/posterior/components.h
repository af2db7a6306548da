// What the operations read from a measure whose posteriors are normalised.
#ifndef CORE_POSTERIOR_COMPONENTS_H_
#define CORE_POSTERIOR_COMPONENTS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "core/density/component.h"

namespace localmass::core {

// UNIMPLEMENTED for a measure with a part that has neither density nor atoms.
absl::StatusOr<std::vector<Component>> ComponentsOf(const Measure& measure,
                                                    Work& work);

// The error that sampled normalisers leave in the log of any of its masses.
double NormaliserError(const Measure& measure);

// Passes on the warnings of the posteriors within it.
// `jointly` is false for an answer that reads each coordinate's law alone.
void WarnOfPosteriors(const Measure& measure, Work& work, bool jointly = true);

}  // namespace localmass::core

#endif  // CORE_POSTERIOR_COMPONENTS_H_
