#ifndef CORE_INFERENCE_MODE_SEARCH_H_
#define CORE_INFERENCE_MODE_SEARCH_H_

#include <vector>

#include "absl/status/statusor.h"
#include "core/inference/newton.h"

namespace localmass::core {

struct ModeSearch {
  // Where the mass lies, the heaviest first. Empty where no start has mass.
  std::vector<Mode> modes;
  // Points that a search closed in on without end.
  std::vector<Values> poles;
  // Whether there is reason to think that other modes hold a share of the mass.
  bool may_have_missed = false;
};

// Finds the modes of the smoothed density. It starts from the known modes, from
// the center, and from some of `scattered`: `starts` of them, or one if no
// other start had mass. With more than two starts and a density of no known
// form, it goes on while it is in doubt, and also looks at each mode's mirror
// images.
absl::StatusOr<ModeSearch> FindModes(const LogDensity& density,
                                     const Points& scattered, int starts,
                                     Work& work);

}  // namespace localmass::core

#endif  // CORE_INFERENCE_MODE_SEARCH_H_
