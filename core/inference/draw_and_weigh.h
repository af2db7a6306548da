// The loop of importance sampling, which every sampler here runs.
#ifndef CORE_INFERENCE_DRAW_AND_WEIGH_H_
#define CORE_INFERENCE_DRAW_AND_WEIGH_H_

#include <cstdint>
#include <functional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/inference/proposal.h"

namespace localmass::core {

// Some non-negative functions on one space, and a proposal for that space.
struct Stratum {
  // The density alone, which must outlive the stratum.
  static Stratum Of(const LogDensity& density, MixtureProposal mixture,
                    Work& work);

  MixtureProposal mixture;
  size_t dimension = 0;
  // The logarithms of each function at the points.
  std::function<absl::StatusOr<std::vector<Values>>(const Points&)> evaluate;
  double cost = 0;   // Of a point; `evaluate` spends it.
  double share = 1;  // Of the goal's least points.
  // The known integrals of the last functions, which are control variates for
  // as many of the first. Where the errors of a pair agree, their ratio is
  // taken.
  Values log_controls;
};

struct WeightedPoints {
  Points points;
  std::vector<Values> log_parts;    // The density of each part of the mixture.
  Values log_proposal;              // That of the mixture.
  std::vector<Values> log_weights;  // Each function, over that.
};

// The mixture's rounds first ... end - 1, under one seed.
struct Rounds {
  uint64_t seed = 0;
  uint32_t first = 0;
  uint32_t end = 1;
  uint32_t points_in_block = 256;  // These stay in the cache.
};

// Gives `take` one block of points after another. A space of no dimension has
// one point, whose weight is the function itself.
absl::Status DrawAndWeigh(const Stratum& stratum, const Rounds& rounds,
                          Work& work,
                          absl::FunctionRef<void(WeightedPoints&)> take);

}  // namespace localmass::core

#endif  // CORE_INFERENCE_DRAW_AND_WEIGH_H_
