#include "core/mass/sampled_mass.h"

#include <Eigen/Core>
#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "core/exec/status_macros.h"
#include "core/mass/gaussian_contour.h"
#include "core/numerics/sobol.h"
#include "core/sampling/importance.h"
#include "core/sampling/landscape.h"

namespace localmass::core {
namespace {

// Past this mass, what lies outside a ball is the easier integral.
constexpr double kNearlyAll = 0.9;
constexpr size_t kRadiiInRun = 32;

// Laplace's Gaussian, for a posterior that has one term and one mode.
absl::StatusOr<std::optional<Measure>> LaplaceOf(const Update& update,
                                                 Work& work) {
  if (update.pieces->size() != 1) return std::nullopt;
  const Piece& piece = update.pieces->front();
  const int64_t d = update.prior.dimension();
  if (piece.modes.size() != 1 || std::ssize(piece.section.free()) != d ||
      !update.likelihood->walls.empty()) {
    return std::nullopt;
  }
  const Values& mode = piece.modes[0].point;
  LOCALMASS_ASSIGN_OR_RETURN(
      Derivatives derivatives,
      Landscape(piece.section)
          .Differentiate(piece.section.FromPlace(mode), work));
  for (double& second : derivatives.hessian) second = -second;
  const auto gaussian =
      GaussianFromPrecision(mode, {d, d, derivatives.hessian});
  return gaussian.ok() ? std::optional(*gaussian) : std::nullopt;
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
  LOCALMASS_ASSIGN_OR_RETURN(const std::vector<Term> terms,
                             TermsOf(laplace, work));
  stratum.log_control = known.value;
  stratum.evaluate =
      [own = stratum.evaluate,
       control = *Section::Of(terms[0], center, radius, Norm::kEuclidean),
       &work](const Points& points) -> absl::StatusOr<std::vector<Values>> {
    LOCALMASS_ASSIGN_OR_RETURN(std::vector<Values> logs, own(points));
    LOCALMASS_ASSIGN_OR_RETURN(logs.emplace_back(),
                               control.LogDensities(points, work));
    return logs;
  };
  stratum.blend.mirrored = true;
  for (Blend::Part& part : stratum.blend.parts) part.units *= 2;
  return true;
}

bool HasHeavyTail(const std::vector<Piece>& pieces) {
  for (const Piece& piece : pieces) {
    for (const auto& [fixed, line] : piece.section.term().coordinates) {
      if (line && std::max(line->LogDensity({{-1e100}}),
                           line->LogDensity({{1e100}})) > -1e6)
        return true;
    }
  }
  return false;
}

// Points of the whole space serve all these radii at once.
absl::StatusOr<LogMasses> ByComplement(const Update& update, Broadcast center,
                                       const Values& radii, Norm norm,
                                       Goal goal, Work& work) {
  std::vector<Stratum> strata;
  for (const Piece& piece : *update.pieces) {
    const auto evaluate =
        [&](const Points& points) -> absl::StatusOr<std::vector<Values>> {
      LOCALMASS_ASSIGN_OR_RETURN(const Values logs,
                                 piece.section.LogDensities(points, work));
      const Values offsets = piece.section.Offsets(points);
      const PointBlock block{piece.section.origin(), offsets.data(),
                             points.count};
      std::vector<Values> outside(radii.size(), Values(points.count, kLogZero));
      for (size_t i = 0; i < points.count; ++i) {
        Values step = block.Point(i);
        for (int64_t j = 0; j < std::ssize(step); ++j) step[j] -= center[j];
        // No square is formed, which at a tiny radius would underflow.
        const auto ray = Eigen::VectorXd::Map(step.data(), std::ssize(step));
        const double distance = norm == Norm::kEuclidean
                                    ? ray.blueNorm()
                                    : ray.lpNorm<Eigen::Infinity>();
        for (size_t k = 0; k < radii.size(); ++k) {
          if (distance < radii[k]) continue;
          outside[k][i] = logs[i] - update.log_normaliser.value;
        }
      }
      return outside;
    };
    strata.push_back(
        {piece.blend, piece.section.dimension(), evaluate,
         4 + piece.section.cost(),
         std::min(std::exp(piece.log_mass - update.log_normaliser.value),
                  1.0)});
  }
  goal.functions = goal.controlled = radii.size();
  goal.log_floor = std::log(goal.tolerance / 2);
  goal.check_weights = false;
  // With no point outside, the rule of three bounds what is there.
  // A heavy tail may be left to a guard, which has a small share of them.
  const double reach = HasHeavyTail(*update.pieces) ? 1.0 / 32 : 1;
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
        value * (rest.RelativeError() + update.log_normaliser.error);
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
  LOCALMASS_ASSIGN_OR_RETURN(const std::vector<Term> terms,
                             TermsOf(measure, work));
  work.NoteSampling();
  const double shared_error = NormaliserError(measure);
  const Goal goal = Goal::Of(work.context(), shared_error > 0 ? 0.7 : 0.99,
                             0.2 / static_cast<double>(radii.size()));
  const auto* posterior = As<PosteriorNode>(measure);
  LogMasses masses(radii.size(), {.value = 0});
  std::vector<size_t> order(radii.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](size_t k) { return std::isinf(radii[k]); });
  std::ranges::stable_sort(order, {}, [&](size_t k) { return radii[k]; });
  std::optional<Measure> laplace;
  if (posterior && norm == Norm::kEuclidean) {
    LOCALMASS_ASSIGN_OR_RETURN(laplace, LaplaceOf(*posterior->update, work));
  }
  size_t done = 0;
  for (; done < order.size(); ++done) {
    const double radius = radii[order[done]];
    const uint64_t seed =
        MixSeed(work.context().seed, std::bit_cast<uint64_t>(radius));
    LOCALMASS_ASSIGN_OR_RETURN(
        const std::vector<Piece> pieces,
        FitPieces(terms, center, radius, norm, seed, work));
    if (posterior && std::abs(LogTotal(pieces)) < -std::log(kNearlyAll)) break;
    std::vector<Stratum> strata = StrataOf(pieces, work);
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
      work.Warn(
          "MODES_MAY_BE_MISSING",
          "A ball holds more mass than was found in the whole space, so the "
          "normaliser misses some, and every mass is too large.");
    }
    if (log_mass > kLogZero) continue;
    const bool sure = std::ranges::all_of(pieces, [](const Piece& piece) {
      return piece.section.dimension() == 0;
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
        ByComplement(*posterior->update, center, run, norm, goal, work));
    for (size_t i = 0; i < run.size(); ++i) masses[order[done + i]] = large[i];
  }
  return masses;
}

}  // namespace localmass::core
