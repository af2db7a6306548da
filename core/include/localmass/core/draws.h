#ifndef LOCALMASS_CORE_DRAWS_H_
#define LOCALMASS_CORE_DRAWS_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "localmass/core/measure.h"

namespace localmass::core {

// How the rows of a sample were made. Only the order of chains matters.
enum class DrawsKind { kChains, kIndependent, kResampled };

struct DrawsOrigin {
  DrawsKind kind = DrawsKind::kChains;
  // From 1 to 17. Absent: as many as the values show.
  std::optional<int> significant_digits;
};

// As Draws, for a caller who knows where the rows come from.
absl::StatusOr<Measure> DrawsFrom(const DrawsOrigin& origin, Matrix values,
                                  Values log_weights = {},
                                  std::vector<int64_t> chain_lengths = {});

}  // namespace localmass::core

#endif  // LOCALMASS_CORE_DRAWS_H_
