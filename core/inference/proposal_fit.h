#ifndef CORE_INFERENCE_PROPOSAL_FIT_H_
#define CORE_INFERENCE_PROPOSAL_FIT_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "core/inference/proposal.h"

namespace localmass::core {

struct ProposalFit {
  MixtureProposal mixture;     // Empty where the density has no dimension.
  double log_mass = kLogZero;  // A first estimate.
  std::vector<ModeExtent> modes;
  // What makes answers doubtful, if this density has a share of the mass.
  std::vector<Warning> warnings;
};

enum class Effort { kQuick, kThorough };

// Finds the density's modes, poles and funnels, puts proposals on them, and
// adapts those until the weights of a pilot sample are even.
absl::StatusOr<ProposalFit> FitProposal(const LogDensity& density,
                                        Effort effort, uint64_t seed,
                                        Work& work);

// UNIMPLEMENTED, for scales that sampling in doubles cannot follow.
absl::Status ScalesTooExtreme();

}  // namespace localmass::core

#endif  // CORE_INFERENCE_PROPOSAL_FIT_H_
