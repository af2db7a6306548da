#ifndef CORE_INFERENCE_FITTED_SAMPLER_H_
#define CORE_INFERENCE_FITTED_SAMPLER_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "core/density/restricted_density.h"
#include "core/inference/draw_and_weigh.h"
#include "core/inference/proposal_fit.h"

namespace localmass::core {

// One component within a region, and a proposal for it. Its modes are places in
// the whole space.
struct FittedSampler : ProposalFit {
  RestrictedDensity density;
};

// One for each component that the region may hold some of, in their order.
absl::StatusOr<std::vector<FittedSampler>> FitSamplers(
    const std::vector<Component>& components, const Region& region,
    uint64_t seed, Work& work);

// The first estimate of their mass.
double LogTotal(const std::vector<FittedSampler>& samplers);

// How to divide points among them: mostly by mass, but so that one whose mass
// was underrated still gets some.
Values SharesOfPoints(const std::vector<FittedSampler>& samplers);

// Their densities. They must outlive the strata.
std::vector<Stratum> StrataOf(const std::vector<FittedSampler>& samplers,
                              Work& work);

}  // namespace localmass::core

#endif  // CORE_INFERENCE_FITTED_SAMPLER_H_
