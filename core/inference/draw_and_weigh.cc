#include "core/inference/draw_and_weigh.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "core/exec/status_macros.h"

namespace localmass::core {
namespace {

void FindProposalDensities(const MixtureProposal& mixture,
                           WeightedPoints& block) {
  for (const auto& part : mixture.parts)
    block.log_parts.push_back(part.proposal->LogDensities(block.points));
  block.log_proposal = block.log_parts[0];
  const double total = mixture.Units();
  for (size_t i = 0; mixture.parts.size() > 1 && i < block.points.count; ++i) {
    Scaled sum;
    for (size_t k = 0; k < mixture.parts.size(); ++k) {
      sum += {.log_scale = block.log_parts[k][i],
              .value = mixture.parts[k].units / total};
    }
    block.log_proposal[i] = sum.Log();
  }
}

}  // namespace

Stratum Stratum::Of(const LogDensity& density, MixtureProposal mixture,
                    Work& work) {
  return {std::move(mixture), density.dimension(),
          [&](const Points& points) -> absl::StatusOr<std::vector<Values>> {
            std::vector<Values> logs(1);
            LOCALMASS_ASSIGN_OR_RETURN(logs[0],
                                       density.LogDensities(points, work));
            return logs;
          },
          2 + density.traits().cost};
}

absl::Status DrawAndWeigh(const Stratum& stratum, const Rounds& rounds,
                          Work& work,
                          absl::FunctionRef<void(WeightedPoints&)> take) {
  const auto weigh = [&](WeightedPoints block) -> absl::Status {
    LOCALMASS_ASSIGN_OR_RETURN(block.log_weights,
                               stratum.evaluate(block.points));
    for (Values& logs : block.log_weights) {
      std::ranges::transform(logs, block.log_proposal, logs.begin(),
                             [](double log, double proposal) {
                               return std::isfinite(proposal) ? log - proposal
                                                              : kLogZero;
                             });
    }
    take(block);
    return absl::OkStatus();
  };
  if (stratum.dimension == 0)
    return weigh({.points = {1, 0}, .log_proposal = {0}});
  const MixtureProposal& mixture = stratum.mixture;
  const auto step =
      std::bit_ceil<uint32_t>(rounds.points_in_block / mixture.Units());
  for (uint32_t first = rounds.first; first < rounds.end; first += step) {
    const uint32_t count = std::min(step, rounds.end - first);
    LOCALMASS_RETURN_IF_ERROR(
        work.Spend(count * mixture.Cost(stratum.dimension) * mixture.Units()));
    WeightedPoints block{
        mixture.Draw(stratum.dimension, rounds.seed, first, count)};
    FindProposalDensities(mixture, block);
    LOCALMASS_RETURN_IF_ERROR(weigh(std::move(block)));
  }
  return absl::OkStatus();
}

}  // namespace localmass::core
