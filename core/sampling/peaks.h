#ifndef CORE_SAMPLING_PEAKS_H_
#define CORE_SAMPLING_PEAKS_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "core/sampling/ray_proposal.h"
#include "core/sampling/section.h"

namespace localmass::core {

// Where some of a section's mass lies.
struct Peak {
  Shape shape;
  double log_mass = 0;  // Laplace's, up to a constant that the peaks share.
  int finds = 1;        // How many searches ended here.
  bool pole = false;    // The search closed in on it without end.
};

// Climbs from the term's known modes, from the center, and from some of
// `scattered`: `starts` of them, or one if no other climb had mass. The
// heaviest comes first; there is none where no start has mass.
absl::StatusOr<std::vector<Peak>> FindPeaks(const Section& section,
                                            const Points& scattered, int starts,
                                            Work& work);

// The length of the prior or the ball in each coordinate.
Eigen::VectorXd ScalesOf(const Section& section);

}  // namespace localmass::core

#endif  // CORE_SAMPLING_PEAKS_H_
