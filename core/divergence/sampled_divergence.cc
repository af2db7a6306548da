#include "core/divergence/sampled_divergence.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <map>

#include "core/density/component_scale.h"
#include "core/exec/status_macros.h"
#include "core/inference/chords.h"
#include "core/inference/fitted_sampler.h"
#include "core/inference/importance.h"
#include "core/numerics/array_kernels.h"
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
// This is the first part, which no amount of sampling here can reduce.
Scaled ErrorFromNormalisers(const Pairing& pairing, size_t ball, double doubt) {
  const LogMass& p = pairing.p_masses[ball];
  const LogMass& q = pairing.q_masses[ball];
  const double log_larger = std::max(p.value, q.value);
  if (log_larger == kLogZero) return {};
  doubt += 64 * kEpsilon * (1 - log_larger);
  const double gap =
      -std::expm1(-std::abs(p.value - q.value) - p.error - q.error);
  return {.log_scale = log_larger,
          .error = pairing.alpha * doubt * (gap + doubt)};
}

// An absolute error of sampling that adds little to that one.
double LogNegligibleError(const Pairing& pairing, size_t ball, double doubt) {
  const Scaled fixed = ErrorFromNormalisers(pairing, ball, doubt);
  return fixed.log_scale + std::log(fixed.error / 3 + 1e-24);
}

Goal GoalOf(const Pairing& pairing, size_t balls, Work& work) {
  return Goal::Of(work.context(), 0.7,
                  0.2 * static_cast<double>(balls) /
                      static_cast<double>(pairing.radii.size()));
}

// With proposals that are fitted to both measures in this ball.
absl::StatusOr<BothWays> CompareInBall(
    const Pairing& pairing,
    const std::array<std::vector<Component>, 2>& components, size_t ball,
    Norm norm, double doubt, Work& work) {
  const double radius = pairing.radii[ball];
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
  Goal goal = GoalOf(pairing, 1, work);
  goal.functions = kFunctions;
  goal.controlled = kReverse + 1;
  goal.log_floor = LogNegligibleError(pairing, ball, doubt);
  LOCALMASS_ASSIGN_OR_RETURN(const std::vector<Scaled> sums,
                             Integrate(strata, goal, ~seed, work));
  return BothWays{{sums[kForward], sums[kOnlyQ]},
                  {sums[kReverse], sums[kOnlyP]}};
}

Values ExpOfEach(Values logs) {
  MapArray(ArrayFunction::kExp, logs.data(), logs.data(), logs.size(),
           logs.data());
  return logs;
}

// p f(q / p) in its plain form, which vectorises. It loses some digits of the
// larger density, and so is for an alpha that is 1 or well inside (0, 1).
Values PlainIntegrand(const Values& log_p, const Values& log_q, const Values& p,
                      const Values& q, double alpha) {
  Values values(p.size());
  for (size_t i = 0; i < p.size(); ++i)
    values[i] = alpha * log_q[i] + (1 - alpha) * log_p[i];
  if (alpha < 1) values = ExpOfEach(std::move(values));
  const double scale = 1 / (1 - alpha);
  for (size_t i = 0; i < p.size(); ++i) {
    const double value = alpha == 1 ? q[i] * (log_q[i] - log_p[i] - 1) + p[i]
                                    : p[i] + (alpha * q[i] - values[i]) * scale;
    values[i] = std::max(value, 0.0);
  }
  return values;
}

// Fills in the balls that suit chords.
absl::Status CompareOnChords(
    const Pairing& pairing,
    const std::array<std::vector<Component>, 2>& components, double doubt,
    std::vector<std::optional<BothWays>>& balls, Work& work) {
  constexpr double kLeastAlpha = 0.01;
  const double alpha = pairing.alpha;
  if (alpha != 1 && std::min(alpha, 1 - alpha) < kLeastAlpha)
    return absl::OkStatus();
  std::array<std::optional<RestrictedDensity>, 2> densities;
  for (const size_t side : {0, 1}) {
    if (components[side].size() != 1 || !components[side][0].HasDensity())
      return absl::OkStatus();
    densities[side] =
        RestrictedDensity::Of(components[side][0], {pairing.center});
    if (!densities[side]) return absl::OkStatus();
  }
  LOCALMASS_ASSIGN_OR_RETURN(const std::optional<Chords> chords,
                             Chords::Plan({&*densities[0], &*densities[1]},
                                          pairing.radii, doubt / 50, work));
  if (!chords) return absl::OkStatus();
  const double top = std::ranges::max(chords->logs_at_origin());
  const auto integrands = [&](std::vector<Values> logs) {
    for (const size_t side : {0, 1}) {
      const double shift = chords->logs_at_origin()[side] - top;
      for (double& log : logs[side]) log += shift;
    }
    const Values p = ExpOfEach(logs[0]);
    const Values q = ExpOfEach(logs[1]);
    std::vector<Values> values;
    values.push_back(PlainIntegrand(logs[0], logs[1], p, q, alpha));
    if (alpha != 0.5)
      values.push_back(PlainIntegrand(logs[1], logs[0], q, p, alpha));
    return values;
  };
  // Each integral is in units of the error that is negligible for it.
  const size_t count = chords->balls().size();
  Values log_factors;
  for (size_t i = 0; i < (alpha == 0.5 ? 1 : 2) * count; ++i) {
    log_factors.push_back(
        top - LogNegligibleError(pairing, chords->balls()[i % count], doubt));
  }
  Goal goal = GoalOf(pairing, count, work);
  goal.controlled = log_factors.size();
  goal.log_floor = 0;
  LOCALMASS_ASSIGN_OR_RETURN(
      std::vector<Scaled> sums,
      chords->Integrate(integrands, log_factors, {}, goal, work));
  if (sums.empty()) return absl::OkStatus();
  for (size_t i = 0; i < sums.size(); ++i) {
    const size_t ball = chords->balls()[i % count];
    Scaled& sum = sums[i] = sums[i].TimesExp(top - log_factors[i]);
    // An error e in a log density moves D by at most about e (D + 2 sqrt(D m)),
    // where m is the larger mass.
    const double log_mass =
        std::max(pairing.p_masses[ball].value, pairing.q_masses[ball].value);
    const double error = chords->InterpolationError(i % count);
    sum.error += error * sum.value;
    sum += {.log_scale = log_mass,
            .error = 2 * error * std::exp((sum.Log() - log_mass) / 2) +
                     8 * kEpsilon / kLeastAlpha};
  }
  for (size_t i = 0; i < count; ++i) {
    balls[chords->balls()[i]] = {{sums[i]}, {sums[sums.size() - count + i]}};
  }
  return absl::OkStatus();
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
  std::vector<std::optional<BothWays>> balls(pairing.radii.size());
  if (norm == Norm::kEuclidean) {
    LOCALMASS_RETURN_IF_ERROR(
        CompareOnChords(pairing, components, doubt, balls, work));
  }
  for (size_t k = 0; k < balls.size(); ++k) {
    if (!balls[k]) {
      LOCALMASS_ASSIGN_OR_RETURN(
          balls[k], CompareInBall(pairing, components, k, norm, doubt, work));
    }
    for (Scaled* total : {&balls[k]->forward.total, &balls[k]->reverse.total}) {
      if (total->log_scale == kInfinity) continue;
      total->error += doubt * total->value;
      *total += ErrorFromNormalisers(pairing, k, doubt);
    }
    comparison.balls.push_back(*balls[k]);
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
