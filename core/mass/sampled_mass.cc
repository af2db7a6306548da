#include "core/mass/sampled_mass.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "core/exec/status_macros.h"
#include "core/inference/chords.h"
#include "core/inference/eigen_views.h"
#include "core/inference/importance.h"
#include "core/mass/gaussian_contour.h"
#include "core/mass/mass_methods.h"
#include "core/numerics/array_kernels.h"
#include "core/numerics/decompositions.h"
#include "core/numerics/sobol.h"
#include "core/posterior/components.h"
#include "core/posterior/posterior_law.h"
#include "core/prepare/distance.h"

namespace localmass::core {
namespace {

// Past this mass, what lies outside a ball is the easier integral.
constexpr double kNearlyAll = 0.9;
constexpr size_t kRadiiInRun = 32;

// The Gaussian with a log density's slope and curvature at a point. Absent
// where the density is not concave there.
absl::StatusOr<std::optional<Measure>> TangentGaussian(
    const RestrictedDensity& density, const Values& z, Work& work) {
  LOCALMASS_ASSIGN_OR_RETURN(const Derivatives derivatives,
                             density.GradientAndHessian(z, work));
  const Eigen::MatrixXd precision = -HessianOf(derivatives);
  const Eigen::VectorXd step = Solve(precision, AsVector(derivatives.gradient));
  const auto gaussian = GaussianFromPrecision(
      density.ToPlace(ToValues(AsVector(z) + step)), ToSymmetric(precision));
  return gaussian.ok() ? std::optional(*gaussian) : std::nullopt;
}

// Laplace's Gaussian, for a posterior that has one component and one mode.
absl::StatusOr<std::optional<Measure>> LaplaceOf(const PosteriorLaw& posterior,
                                                 Work& work) {
  const std::vector<FittedSampler>& samplers = posterior.form().samplers;
  const RestrictedDensity& density = samplers[0].density;
  if (samplers.size() != 1 || samplers[0].modes.size() != 1 ||
      !density.component().HasDensity() ||
      !posterior.definition().likelihood->walls.empty()) {
    return std::nullopt;
  }
  return TangentGaussian(density, density.FromPlace(samplers[0].modes[0].point),
                         work);
}

// Finds the masses of the balls that suit chords, before the normaliser's
// error. The Gaussian that is tangent at the center is the control variate.
absl::Status ByChords(const std::vector<Component>& components,
                      Broadcast center, absl::Span<const double> radii,
                      Goal goal, std::vector<std::optional<LogMass>>& masses,
                      Work& work) {
  if (components.size() != 1 || !components[0].HasDensity())
    return absl::OkStatus();
  const auto density = RestrictedDensity::Of(components[0], {center});
  if (!density || density->SmoothLength() == 0) return absl::OkStatus();
  LOCALMASS_ASSIGN_OR_RETURN(
      const std::optional<Measure> gaussian,
      TangentGaussian(*density, Values(density->dimension()), work));
  if (!gaussian) return absl::OkStatus();
  LOCALMASS_ASSIGN_OR_RETURN(const std::vector<Component> tangent,
                             ComponentsOf(*gaussian, work));
  const auto control = RestrictedDensity::Of(tangent[0], {center});
  LOCALMASS_ASSIGN_OR_RETURN(
      const std::optional<Chords> chords,
      Chords::Plan({&*density, &*control}, radii, goal.tolerance / 10, work));
  if (!chords) return absl::OkStatus();
  Values taken;
  for (const size_t k : chords->balls()) taken.push_back(radii[k]);
  LOCALMASS_ASSIGN_OR_RETURN(
      const LogMasses known,
      MassSolver(taken, Norm::kEuclidean, work).Solve(*gaussian, center));
  Values log_controls;
  for (const LogMass& mass : known) log_controls.push_back(mass.value);
  Values log_factors(taken.size(), chords->logs_at_origin()[0]);
  log_factors.resize(2 * taken.size(), chords->logs_at_origin()[1]);
  const auto densities = [](std::vector<Values> logs) {
    for (Values& it : logs)
      MapArray(ArrayFunction::kExp, it.data(), it.data(), it.size(), it.data());
    return logs;
  };
  goal.controlled = taken.size();
  goal.tolerance *= 0.9;
  goal.budget *= static_cast<double>(taken.size());
  LOCALMASS_ASSIGN_OR_RETURN(
      const std::vector<Scaled> totals,
      chords->Integrate(densities, log_factors, log_controls, goal, work));
  for (size_t i = 0; i < std::min(taken.size(), totals.size()); ++i) {
    if (!(totals[i].Log() < std::log(kNearlyAll) &&
          totals[i].RelativeError() < kWorstSamplingError))
      continue;
    masses[chords->balls()[i]] = {
        totals[i].Log(), LogError(totals[i].RelativeError()) +
                             chords->InterpolationError(i) + known[i].error};
  }
  return absl::OkStatus();
}

// Near the mode a posterior is Laplace's Gaussian, whose mass is known, times a
// factor that is nearly odd. So mirrored points, and a ratio to that mass,
// leave little error. Returns whether the ball is near enough.
absl::StatusOr<bool> SampleAgainst(const Measure& laplace, Broadcast center,
                                   double radius, Stratum& stratum,
                                   Work& work) {
  const GaussianSpectrum spectrum = SpectrumOf(laplace, center);
  double square = 0;
  for (size_t j = 0; j < spectrum.scales.size(); ++j)
    square += Square(spectrum.offsets[j] / spectrum.scales[j]);
  if (square > static_cast<double>(laplace.dimension())) return false;
  LOCALMASS_ASSIGN_OR_RETURN(const LogMass known,
                             GaussianContour(spectrum).Mass(radius, work));
  LOCALMASS_ASSIGN_OR_RETURN(const std::vector<Component> components,
                             ComponentsOf(laplace, work));
  stratum.log_controls = {known.value};
  stratum.evaluate =
      [own = stratum.evaluate,
       control = *RestrictedDensity::Of(components[0], {center, {radius}}),
       &work](const Points& points) -> absl::StatusOr<std::vector<Values>> {
    LOCALMASS_ASSIGN_OR_RETURN(std::vector<Values> logs, own(points));
    LOCALMASS_ASSIGN_OR_RETURN(logs.emplace_back(),
                               control.LogDensities(points, work));
    return logs;
  };
  stratum.mixture.point_set = MixtureProposal::kMirroredSobol;
  for (MixtureProposal::Part& part : stratum.mixture.parts) part.units *= 2;
  return true;
}

bool HasHeavyTail(const std::vector<FittedSampler>& samplers) {
  for (const FittedSampler& sampler : samplers) {
    for (const auto& [fixed, line] : sampler.density.component().coordinates) {
      if (line && line->Tails().kind == TailShape::kHeavy) return true;
    }
  }
  return false;
}

// Points of the whole space serve all these radii at once.
absl::StatusOr<LogMasses> ByComplement(const PosteriorLaw& posterior,
                                       Broadcast center, const Values& radii,
                                       Norm norm, Goal goal, Work& work) {
  std::vector<Stratum> strata;
  for (const FittedSampler& sampler : posterior.form().samplers) {
    const auto evaluate =
        [&](const Points& points) -> absl::StatusOr<std::vector<Values>> {
      LOCALMASS_ASSIGN_OR_RETURN(const Values logs,
                                 sampler.density.LogDensities(points, work));
      const Values offsets = sampler.density.Offsets(points);
      const PointBlock block{sampler.density.center(), offsets.data(),
                             points.count};
      std::vector<Values> outside(radii.size(), Values(points.count, kLogZero));
      for (size_t i = 0; i < points.count; ++i) {
        Values step = block.Point(i);
        for (int64_t j = 0; j < std::ssize(step); ++j) step[j] -= center[j];
        const double distance =
            norm == Norm::kEuclidean
                ? DistanceBetween(Broadcast(step), {}, std::ssize(step)).value
                : std::abs(std::ranges::max(
                      step, {}, [](double x) { return std::abs(x); }));
        for (size_t k = 0; k < radii.size(); ++k) {
          if (distance < radii[k]) continue;
          outside[k][i] = logs[i] - posterior.form().log_normaliser.value;
        }
      }
      return outside;
    };
    strata.push_back({sampler.mixture, sampler.density.dimension(), evaluate,
                      4 + sampler.density.traits().cost,
                      std::min(std::exp(sampler.log_mass -
                                        posterior.form().log_normaliser.value),
                               1.0)});
  }
  goal.functions = goal.controlled = radii.size();
  goal.log_floor = std::log(goal.tolerance / 2);
  goal.check_weights = false;
  // With no point outside, the rule of three bounds what is there.
  // A heavy tail may be left to a guard, which has a small share of them.
  const double reach = HasHeavyTail(posterior.form().samplers) ? 1.0 / 32 : 1;
  goal.least_points = std::clamp(8 / goal.tolerance / reach, 8e3, 1e6);
  LOCALMASS_ASSIGN_OR_RETURN(
      const std::vector<Scaled> outside,
      Integrate(strata, goal,
                MixSeed(work.context().seed, std::bit_cast<uint64_t>(radii[0])),
                work));
  LogMasses masses;
  for (const Scaled& rest : outside) {
    const double value = std::min(std::exp(rest.Log()), 1 - kEpsilon);
    const double error =
        value * (rest.RelativeError() + posterior.form().log_normaliser.error);
    masses.push_back(
        {std::log1p(-value),
         LogError(std::hypot(error, 3 / (reach * goal.least_points)) /
                  (1 - value))});
  }
  return masses;
}

}  // namespace

absl::StatusOr<LogMasses> SampledMasses(const Measure& measure,
                                        Broadcast center,
                                        absl::Span<const double> radii,
                                        Norm norm, Work& work) {
  LOCALMASS_ASSIGN_OR_RETURN(const std::vector<Component> components,
                             ComponentsOf(measure, work));
  work.NoteSampling();
  const double shared_error = NormaliserError(measure);
  const Goal goal = Goal::Of(work.context(), shared_error > 0 ? 0.7 : 0.99,
                             0.2 / static_cast<double>(radii.size()));
  const PosteriorLaw* posterior = AsPosterior(measure);
  LogMasses masses(radii.size(), {.value = 0});
  std::vector<size_t> order(radii.size());
  std::iota(order.begin(), order.end(), 0);
  std::vector<std::optional<LogMass>> by_chords(radii.size());
  if (posterior && norm == Norm::kEuclidean) {
    LOCALMASS_RETURN_IF_ERROR(
        ByChords(components, center, radii, goal, by_chords, work));
  }
  for (size_t k = 0; k < radii.size(); ++k) {
    if (by_chords[k])
      masses[k] = {by_chords[k]->value,
                   std::hypot(by_chords[k]->error, shared_error)};
  }
  std::erase_if(order,
                [&](size_t k) { return std::isinf(radii[k]) || by_chords[k]; });
  std::ranges::stable_sort(order, {}, [&](size_t k) { return radii[k]; });
  std::optional<Measure> laplace;
  if (posterior && norm == Norm::kEuclidean && !order.empty()) {
    LOCALMASS_ASSIGN_OR_RETURN(laplace, LaplaceOf(*posterior, work));
  }
  size_t done = 0;
  for (; done < order.size(); ++done) {
    const double radius = radii[order[done]];
    const uint64_t seed =
        MixSeed(work.context().seed, std::bit_cast<uint64_t>(radius));
    LOCALMASS_ASSIGN_OR_RETURN(
        const std::vector<FittedSampler> samplers,
        FitSamplers(components, {center, {radius, norm}}, seed, work));
    if (posterior && std::abs(LogTotal(samplers)) < -std::log(kNearlyAll))
      break;
    std::vector<Stratum> strata = StrataOf(samplers, work);
    Goal own = goal;
    if (laplace && !strata.empty()) {
      LOCALMASS_ASSIGN_OR_RETURN(
          const bool near,
          SampleAgainst(*laplace, center, radius, strata[0], work));
      if (near) own.functions = 2;
    }
    LOCALMASS_ASSIGN_OR_RETURN(const std::vector<Scaled> totals,
                               Integrate(strata, own, ~seed, work));
    const double log_mass = totals[0].Log();
    LogMass& mass = masses[order[done]];
    mass = {std::min(log_mass, 0.0),
            std::hypot(LogError(totals[0].RelativeError()), shared_error)};
    if (log_mass > 2 * mass.error + 0.01) {
      mass.error += log_mass;
      work.Warn("MODES_MAY_BE_MISSING",
                "One ball holds more mass than the normaliser found in the "
                "whole space. The normaliser is therefore too small, and every "
                "reported mass is too large.");
    }
    if (log_mass > kLogZero) continue;
    const bool sure =
        std::ranges::all_of(samplers, [](const FittedSampler& sampler) {
          return sampler.density.dimension() == 0;
        });
    mass.error = sure ? 0 : kInfinity;
    if (!sure) WarnOfEmptyBall(work);
  }
  for (; done < order.size(); done += kRadiiInRun) {
    Values run;
    for (size_t i = done; i < std::min(done + kRadiiInRun, order.size()); ++i)
      run.push_back(radii[order[i]]);
    LOCALMASS_ASSIGN_OR_RETURN(
        const LogMasses large,
        ByComplement(*posterior, center, run, norm, goal, work));
    for (size_t i = 0; i < run.size(); ++i) masses[order[done + i]] = large[i];
  }
  return masses;
}

}  // namespace localmass::core
