#ifndef CORE_SAMPLING_PEAKS_H_
#define CORE_SAMPLING_PEAKS_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "core/sampling/climber.h"
#include "core/sampling/section.h"

namespace localmass::core {

struct PeakSearch {
  std::vector<Peak> peaks;  // The heaviest first; none where no start has mass.
  // Whether there is reason to think that other peaks hold a share of the mass.
  bool may_have_missed = false;
};

// Climbs from the term's known modes, from the center, and from some of
// `scattered`: `starts` of them, or one if no other climb had mass. A search of
// a formula with more than two starts goes on while it is in doubt, and also
// looks at each peak's mirror images.
absl::StatusOr<PeakSearch> FindPeaks(const Section& section,
                                     const Points& scattered, int starts,
                                     Work& work);

// The length of the prior or the ball in each coordinate.
Eigen::VectorXd ScalesOf(const Section& section);

}  // namespace localmass::core

#endif  // CORE_SAMPLING_PEAKS_H_
