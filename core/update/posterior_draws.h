#ifndef CORE_UPDATE_POSTERIOR_DRAWS_H_
#define CORE_UPDATE_POSTERIOR_DRAWS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "core/sampling/piece.h"

namespace localmass::core {

// Independent, weighted draws from pieces that cover the whole space.
absl::StatusOr<Measure> DrawFrom(const std::vector<Piece>& pieces,
                                 std::vector<Warning> warnings,
                                 const Context& context);

}  // namespace localmass::core

#endif  // CORE_UPDATE_POSTERIOR_DRAWS_H_
