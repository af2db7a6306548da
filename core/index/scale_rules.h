#ifndef CORE_INDEX_SCALE_RULES_H_
#define CORE_INDEX_SCALE_RULES_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/exec/work.h"
#include "core/family/local_scale.h"
#include "core/measure/node.h"

namespace localmass::core {

// How the measure's mass vanishes at `center`, from its structure. Appends the
// rules that it applied to `derivation`, unless that is null. The constant is
// meaningful on the line, and for an atom.
absl::StatusOr<LocalScale> DeriveScale(const Measure& measure, Broadcast center,
                                       std::vector<std::string>* derivation,
                                       Work& work);

}  // namespace localmass::core

#endif  // CORE_INDEX_SCALE_RULES_H_
