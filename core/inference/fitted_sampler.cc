#include "core/inference/fitted_sampler.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/exec/status_macros.h"
#include "core/numerics/sobol.h"

namespace localmass::core {
namespace {

// With more components, only those that matter get a thorough fit.
constexpr size_t kFewComponents = 16;
constexpr size_t kMostThoroughFits = 128;
constexpr double kNegligibleShare = 1e-3;

// A huge ball is sampled as the whole space, so it must dwarf what it holds.
bool FitsInHugeBall(const RestrictedDensity& density) {
  constexpr double kFar = RestrictedDensity::kLargestRadius / 1e10;
  if (density.traits().ball.IsBounded() || density.dimension() == 0)
    return true;
  return std::ranges::max(density.Scales()) < kFar &&
         std::ranges::all_of(density.center(),
                             [](double x) { return std::abs(x) < kFar; });
}

// The heaviest samplers, which together hold nearly all the mass. Those that
// show none come next, since a quick fit may have missed theirs.
std::vector<size_t> WorthRefitting(const std::vector<FittedSampler>& samplers,
                                   double log_total) {
  std::vector<size_t> order(samplers.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {},
                           [&](size_t i) { return samplers[i].log_mass; });
  double dropped = 0;
  std::vector<size_t> chosen;
  for (const size_t i : order) {
    const bool empty = samplers[i].log_mass == kLogZero;
    if (!empty) dropped += std::exp(samplers[i].log_mass - log_total);
    if (empty || dropped > kNegligibleShare) chosen.push_back(i);
  }
  std::ranges::reverse(chosen);
  chosen.resize(std::min(chosen.size(), kMostThoroughFits));
  return chosen;
}

}  // namespace

double LogTotal(const std::vector<FittedSampler>& samplers) {
  Scaled total;
  for (const FittedSampler& sampler : samplers)
    total += Scaled::FromLog(sampler.log_mass);
  return total.Log();
}

absl::StatusOr<std::vector<FittedSampler>> FitSamplers(
    const std::vector<Component>& components, const Region& region,
    uint64_t seed, Work& work) {
  constexpr double kCostToStart = 4000;
  std::vector<FittedSampler> samplers;
  for (const Component& component : components) {
    LOCALMASS_RETURN_IF_ERROR(work.Spend(100));
    if (auto density = RestrictedDensity::Of(component, region)) {
      if (region.ball.IsBounded() && !FitsInHugeBall(*density))
        return ScalesTooExtreme();
      samplers.push_back({{}, *std::move(density)});
    }
  }
  const auto fit = [&](size_t i, bool thorough) -> absl::Status {
    const RestrictedDensity& density = samplers[i].density;
    ProposalFit& found = samplers[i];
    LOCALMASS_ASSIGN_OR_RETURN(
        found,
        FitProposal(density, thorough ? Effort::kThorough : Effort::kQuick,
                    MixSeed(seed, i), work));
    const double unit = density.traits().unit;
    for (ModeExtent& mode : found.modes) {
      mode = {density.ToPlace(mode.point), unit * mode.narrowest,
              unit * mode.widest};
    }
    return absl::OkStatus();
  };
  const bool few = samplers.size() <= kFewComponents;
  LOCALMASS_RETURN_IF_ERROR(
      work.ForEach(std::ssize(samplers), kCostToStart,
                   [&](int64_t i) { return fit(i, few); }));
  if (!few) {
    const std::vector<size_t> chosen =
        WorthRefitting(samplers, LogTotal(samplers));
    LOCALMASS_RETURN_IF_ERROR(
        work.ForEach(std::ssize(chosen), kCostToStart,
                     [&](int64_t i) { return fit(chosen[i], true); }));
  }
  const double least = LogTotal(samplers) + std::log(kNegligibleShare);
  for (const FittedSampler& sampler : samplers) {
    if (sampler.log_mass < least) continue;
    for (const auto& [code, message] : sampler.warnings)
      work.Warn(code, message);
  }
  return samplers;
}

Values SharesOfPoints(const std::vector<FittedSampler>& samplers) {
  constexpr double kEvenShare = 0.05;
  const double log_total = LogTotal(samplers);
  const double even = 1 / static_cast<double>(samplers.size());
  Values shares;
  for (const FittedSampler& sampler : samplers) {
    const double by_mass = std::exp(sampler.log_mass - log_total);
    shares.push_back(
        std::isnan(by_mass) ? even : std::lerp(by_mass, even, kEvenShare));
  }
  return shares;
}

std::vector<Stratum> StrataOf(const std::vector<FittedSampler>& samplers,
                              Work& work) {
  std::vector<Stratum> strata;
  strata.reserve(samplers.size());
  for (const FittedSampler& sampler : samplers)
    strata.push_back(Stratum::Of(sampler.density, sampler.mixture, work));
  return strata;
}

}  // namespace localmass::core
