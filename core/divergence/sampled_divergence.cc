#include "core/divergence/sampled_divergence.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <map>

#include "core/density/component_scale.h"
#include "core/exec/status_macros.h"
#include "core/inference/fitted_sampler.h"
#include "core/inference/importance.h"
#include "core/numerics/sobol.h"
#include "core/posterior/components.h"

namespace localmass::core {
namespace {

using Pattern = std::vector<std::optional<double>>;
// Both measures' samplers on one subspace.
using SamplersOfBoth = std::array<std::vector<const FittedSampler*>, 2>;

// The weights are checked on the first, and either direction may be the heavy
// one.
enum IntegralIndex {
  kBothWays,
  kForward,
  kReverse,
  kOnlyQ,
  kOnlyP,
  kFunctions
};

// Each measure gets about half, and each of its samplers a share by its mass.
MixtureProposal MixtureOf(const SamplersOfBoth& sides) {
  MixtureProposal mixture;
  for (const std::vector<const FittedSampler*>& side : sides) {
    Scaled total;
    for (const FittedSampler* sampler : side)
      total += Scaled::FromLog(sampler->log_mass);
    for (const FittedSampler* sampler : side) {
      const double share = total.Log() == kLogZero
                               ? 1
                               : std::exp(sampler->log_mass - total.Log());
      for (const auto& [proposal, units] : sampler->mixture.parts) {
        const double wanted =
            std::max(24 * share * units / sampler->mixture.Units(), 1.0);
        mixture.parts.push_back(
            {proposal, 1 << std::lround(std::log2(wanted))});
      }
    }
  }
  return mixture;
}

absl::StatusOr<Values> LogDensities(
    const std::vector<const FittedSampler*>& side, const Points& points,
    Work& work) {
  Values sums(points.count, kLogZero);
  for (const FittedSampler* sampler : side) {
    LOCALMASS_ASSIGN_OR_RETURN(const Values logs,
                               sampler->density.LogDensities(points, work));
    std::ranges::transform(sums, logs, sums.begin(), LogAddExp);
  }
  return sums;
}

Stratum StratumOf(const SamplersOfBoth& sides, double alpha, Work& work) {
  Stratum stratum{.mixture = MixtureOf(sides), .cost = 6};
  for (const std::vector<const FittedSampler*>& side : sides) {
    for (const FittedSampler* sampler : side) {
      stratum.dimension = sampler->density.dimension();
      stratum.cost += 2 + sampler->density.traits().cost;
    }
  }
  stratum.evaluate =
      [&sides, alpha,
       &work](const Points& points) -> absl::StatusOr<std::vector<Values>> {
    LOCALMASS_ASSIGN_OR_RETURN(const Values p,
                               LogDensities(sides[0], points, work));
    LOCALMASS_ASSIGN_OR_RETURN(const Values q,
                               LogDensities(sides[1], points, work));
    std::vector<Values> logs(kFunctions, Values(points.count, kLogZero));
    for (size_t i = 0; i < points.count; ++i) {
      logs[kForward][i] = ReKlIntegrand({p[i]}, {q[i]}, alpha).Log();
      logs[kReverse][i] = alpha == 0.5
                              ? logs[kForward][i]
                              : ReKlIntegrand({q[i]}, {p[i]}, alpha).Log();
      logs[kBothWays][i] = LogAddExp(logs[kForward][i], logs[kReverse][i]);
      if (p[i] == kLogZero) logs[kOnlyQ][i] = q[i];
      if (q[i] == kLogZero) logs[kOnlyP][i] = p[i];
    }
    return logs;
  };
  return stratum;
}

// D moves by at most alpha |p(B) - q(B)| + D for each unit of a log normaliser.
void AllowForNormalisers(const LogMass& p, const LogMass& q, double doubt,
                         double alpha, Scaled& total) {
  const double log_larger = std::max(p.value, q.value);
  if (total.log_scale == kInfinity || log_larger == kLogZero) return;
  doubt += 64 * kEpsilon * (1 - log_larger);
  const double gap =
      -std::expm1(-std::abs(p.value - q.value) - p.error - q.error);
  total.error += doubt * total.value;
  total += {.log_scale = log_larger, .error = alpha * doubt * (gap + doubt)};
}

// The thickest components of a measure at the point.
struct Leading {
  LocalScale scale;
  Pattern pattern;
  // Where they share one subspace and have a continuous density there.
  std::optional<double> log_density;
};

absl::StatusOr<Leading> LeadingOf(const std::vector<Component>& components,
                                  Broadcast center, Work& work) {
  Leading leading;
  for (const Component& component : components) {
    LOCALMASS_ASSIGN_OR_RETURN(const ComponentScale own,
                               ScaleOfComponent(component, center, work));
    const int order = CompareScales(own.scale, leading.scale);
    if (order > 0) {
      leading = {own.scale, component.Pattern(), own.log_density};
    } else if (order == 0 && leading.log_density) {
      const bool alike =
          own.log_density && component.Pattern() == leading.pattern;
      leading.log_density =
          alike
              ? std::optional(LogAddExp(*leading.log_density, *own.log_density))
              : std::nullopt;
    }
  }
  return leading;
}

}  // namespace

absl::StatusOr<Comparison> CompareBySampling(const Pairing& pairing, Norm norm,
                                             Work& work) {
  std::array<std::vector<Component>, 2> components;
  LOCALMASS_ASSIGN_OR_RETURN(components[0], ComponentsOf(pairing.p, work));
  LOCALMASS_ASSIGN_OR_RETURN(components[1], ComponentsOf(pairing.q, work));
  work.NoteSampling();
  const double doubt = NormaliserError(pairing.p) + NormaliserError(pairing.q);
  Comparison comparison{
      .method = "randomised quasi-Monte Carlo on each subspace that has mass"};
  for (size_t k = 0; k < pairing.radii.size(); ++k) {
    const double radius = pairing.radii[k];
    const uint64_t seed =
        MixSeed(~work.context().seed, std::bit_cast<uint64_t>(radius));
    std::array<std::vector<FittedSampler>, 2> samplers;
    std::map<Pattern, SamplersOfBoth> subspaces;
    for (const size_t side : {0, 1}) {
      LOCALMASS_ASSIGN_OR_RETURN(
          samplers[side],
          FitSamplers(components[side], {pairing.center, {radius, norm}},
                      seed + side, work));
      for (const FittedSampler& sampler : samplers[side]) {
        subspaces[sampler.density.component().Pattern()][side].push_back(
            &sampler);
      }
    }
    std::vector<Stratum> strata;
    strata.reserve(subspaces.size());
    for (const auto& [pattern, sides] : subspaces)
      strata.push_back(StratumOf(sides, pairing.alpha, work));
    const LogMass& p = pairing.p_masses[k];
    const LogMass& q = pairing.q_masses[k];
    Goal goal = Goal::Of(work.context(), 0.7,
                         0.2 / static_cast<double>(pairing.radii.size()));
    goal.functions = kFunctions;
    goal.controlled = kReverse + 1;
    // Where the two nearly agree, the normalisers' errors are the larger.
    goal.log_floor =
        std::max(p.value, q.value) + 2 * std::log(doubt / 2 + 1e-12);
    LOCALMASS_ASSIGN_OR_RETURN(std::vector<Scaled> sums,
                               Integrate(strata, goal, ~seed, work));
    for (const IntegralIndex f : {kForward, kReverse})
      AllowForNormalisers(p, q, doubt, pairing.alpha, sums[f]);
    comparison.balls.push_back(
        {{sums[kForward], sums[kOnlyQ]}, {sums[kReverse], sums[kOnlyP]}});
  }
  LOCALMASS_ASSIGN_OR_RETURN(const Leading p,
                             LeadingOf(components[0], pairing.center, work));
  LOCALMASS_ASSIGN_OR_RETURN(const Leading q,
                             LeadingOf(components[1], pairing.center, work));
  comparison.local.ratio_known = false;
  if (p.log_density && q.log_density && p.pattern == q.pattern) {
    // With other subspaces, alpha = 1 may meet singular mass in every ball.
    const bool whole = std::ranges::none_of(
        p.pattern, [](const auto& at) { return at.has_value(); });
    const LocalPair::Direction direction{
        0.0, whole ? LocalPair::kControlled : LocalPair::kUnknown};
    comparison.local = {LogValue{*q.log_density - *p.log_density,
                                 doubt + RoundingError(*p.log_density, 16) +
                                     RoundingError(*q.log_density, 16)},
                        direction, direction};
  }
  return comparison;
}

}  // namespace localmass::core
