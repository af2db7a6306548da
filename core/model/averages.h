#ifndef CORE_MODEL_AVERAGES_H_
#define CORE_MODEL_AVERAGES_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/inference/fitted_sampler.h"
#include "core/inference/gaussian_shape.h"
#include "core/inference/weighted_sample.h"
#include "core/model/names.h"
#include "core/model/observations.h"
#include "localmass/core/model.h"

namespace localmass::core {

// What takes an integral over the posterior.
struct Averages {
  Values mean;  // Empty where it may not exist.
  Values mean_error;
  Values standard_deviation;
  std::vector<MarginalSummary> marginals;  // They need no mean.
  std::optional<Losses> losses;
  std::optional<Estimate> hellinger_squared;
  std::string method;
};

struct AveragingPlan {
  const Observations& training;
  const Observations* held_out;  // These two may be null.
  const GaussianShape* laplace;
  const Names& names;
};

// In closed form, for a Gaussian regression whose posterior is this Gaussian.
// Absent where rounding would spoil that.
absl::StatusOr<std::optional<Averages>> AverageGaussian(
    const Measure& posterior, const AveragingPlan& plan, Work& work);

// By importance sampling, until the tolerance is met or the budget is short.
absl::StatusOr<Averages> AverageBySampling(
    const std::vector<FittedSampler>& samplers, const LogValue& log_normaliser,
    const AveragingPlan& plan, Work& work);

// From tempered particles, whose replicates' weights average 1. The plan must
// have no Laplace approximation.
absl::StatusOr<Averages> AverageParticles(const WeightedSample& particles,
                                          const AveragingPlan& plan,
                                          Work& work);

// The moments and the marginals alone, of a model that has no rows. `missing`
// is a share of the mass that the sample may not have reached.
absl::StatusOr<Averages> AverageWithoutRows(const WeightedSample& sample,
                                            const Names& names, double missing,
                                            Work& work);

}  // namespace localmass::core

#endif  // CORE_MODEL_AVERAGES_H_
