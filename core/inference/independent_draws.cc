#include "core/inference/independent_draws.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/exec/limits.h"
#include "core/exec/status_macros.h"
#include "core/numerics/hashed_random.h"
#include "core/numerics/sobol.h"
#include "core/sample/sample.h"

namespace localmass::core {
namespace {

constexpr size_t kRowsInBatch = 1024;
// The shape of the weights' tail means nothing while none is this many times
// their mean.
constexpr double kSlightWeight = 50;

// Some rows that one sampler fills.
struct RowsOfSampler {
  size_t sampler = 0;
  std::vector<int64_t> rows;
};

// Each row picks its sampler at random.
std::vector<RowsOfSampler> AllotRows(const Values& shares, uint64_t seed) {
  Values ends(shares.size());
  std::partial_sum(shares.begin(), shares.end(), ends.begin());
  std::vector<RowsOfSampler> batches;
  std::vector<size_t> open(shares.size(), SIZE_MAX);  // Each one's last batch.
  HashedRandom random(seed);
  for (int64_t row = 0; row < kPosteriorDraws; ++row) {
    const size_t sampler =
        std::upper_bound(ends.begin(), ends.end() - 1, random.Uniform()) -
        ends.begin();
    size_t& batch = open[sampler];
    if (batch == SIZE_MAX || batches[batch].rows.size() == kRowsInBatch) {
      batch = batches.size();
      batches.push_back({sampler});
    }
    batches[batch].rows.push_back(row);
  }
  return batches;
}

}  // namespace

absl::StatusOr<Measure> IndependentDraws(
    const std::vector<FittedSampler>& samplers, std::vector<Warning> warnings,
    const Context& context) {
  Work work(context);
  const uint64_t seed = MixSeed(context.seed, kPosteriorDraws);
  const Values shares = SharesOfPoints(samplers);
  const std::vector<RowsOfSampler> batches = AllotRows(shares, ~seed);
  std::vector<Stratum> strata = StrataOf(samplers, work);
  for (Stratum& stratum : strata)
    stratum.mixture.point_set = MixtureProposal::kIndependent;
  const int64_t d = std::ssize(samplers[0].density.center());
  Matrix values{kPosteriorDraws, d, Values(kPosteriorDraws * d)};
  Values log_weights(kPosteriorDraws, kLogZero);
  LOCALMASS_RETURN_IF_ERROR(
      work.ForEach(std::ssize(batches), 4000, [&](int64_t b) {
        const size_t index = batches[b].sampler;
        const std::vector<int64_t>& rows = batches[b].rows;
        const size_t units = std::max(strata[index].mixture.Units(), 1);
        const auto rounds =
            static_cast<uint32_t>((rows.size() + units - 1) / units);
        // One block holds them all. With no free coordinate, its one point is
        // every row's.
        return DrawAndWeigh(
            strata[index],
            {MixSeed(seed, b), 0, rounds,
             static_cast<uint32_t>(rounds * units)},
            work, [&](const WeightedPoints& block) {
              for (size_t k = 0; k < rows.size(); ++k) {
                const size_t i = k % block.points.count;
                const double log_weight =
                    block.log_weights[0][i] - std::log(shares[index]);
                if (!std::isfinite(log_weight)) continue;
                log_weights[rows[k]] = log_weight;
                std::ranges::copy(
                    samplers[index].density.ToPlace(block.points.Point(i)),
                    &values.values[rows[k] * d]);
              }
            });
      }));
  LOCALMASS_ASSIGN_OR_RETURN(
      Sample sample, OwnSample(std::move(values), std::move(log_weights)));
  if (sample.weight_tail && std::ranges::max(sample.weights) < kSlightWeight)
    sample.weight_tail.reset();
  DrawsNode node = *As<DrawsNode>(MeasureOf(std::move(sample)));
  node.warnings = std::move(warnings);
  return MakeMeasure({.dimension = d, .kind = std::move(node)});
}

}  // namespace localmass::core
