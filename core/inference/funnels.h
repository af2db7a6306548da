#ifndef CORE_INFERENCE_FUNNELS_H_
#define CORE_INFERENCE_FUNNELS_H_

#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/density/log_density.h"
#include "core/inference/ray_proposal.h"

namespace localmass::core {

struct Funnels {
  std::vector<std::shared_ptr<const Proposal>> proposals;
  // Where a neck that no proposal reaches may hold a share of the mass.
  std::optional<Warning> warning;
};

// Looks for coordinates that bend the others or set their widths, as the scale
// of a centred hierarchy does. No mixture of a few ellipses reaches such a
// neck, and its absence does not show in the weights. `bulk` is the mass's
// shape so far, and is replaced if it lies too deep in a neck to be of use.
absl::StatusOr<Funnels> FindFunnels(const LogDensity& density,
                                    GaussianShape& bulk, Work& work);

}  // namespace localmass::core

#endif  // CORE_INFERENCE_FUNNELS_H_
