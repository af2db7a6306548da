#include "core/index/numerical_index.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/exec/status_macros.h"
#include "core/index/regimes.h"
#include "core/index/scale_rules.h"
#include "core/mass/mass_methods.h"
#include "core/mass/radii.h"
#include "core/posterior/components.h"
#include "core/posterior/posterior_law.h"

namespace localmass::core {
namespace {

// Below this, relative to the center, a formula's argument is mostly rounding.
constexpr double kLeastRelativeRadius = 1e-8;
// The limit of a curve, which an inverse gamma passes at a small enough radius.
constexpr double kLeastLogMassOfCurve = -1e100;

// Falling, from `first` to `last` decades below the measure's finest scale.
absl::StatusOr<Values> Ladder(const Measure& measure, Broadcast center,
                              double first, double last, int count,
                              Work& work) {
  Balls balls{.automatic_radii = 1};
  double size = 0;
  for (int64_t j = 0; j < measure.dimension(); ++j) {
    size = std::max(size, std::abs(balls.center.emplace_back(center[j])));
  }
  LOCALMASS_ASSIGN_OR_RETURN(const Values finest,
                             RadiiOf(balls, {&measure}, work));
  const double scale = std::log10(finest[0]);
  last =
      std::max(std::min(last, scale - std::log10(kLeastRelativeRadius * size)),
               first + 1);
  Values radii(count);
  for (int i = 0; i < count; ++i) {
    radii[i] =
        std::pow(10, std::max(scale - std::lerp(first, last, i / (count - 1.0)),
                              -299.0 - i / 8.0));
  }
  return radii;
}

void GiveUp(const char* reason, MassIndex& index, Work& work) {
  index.derivation.emplace_back("The computed masses do not settle the index.");
  work.Warn("CURVE_UNSETTLED", reason);
}

// Quadrature reaches deep, unless the formula as written loses its digits.
absl::Status ReadOnLine(const Measure& measure, Broadcast center,
                        MassIndex& index, Work& work) {
  for (const double depth : {30, 5}) {
    const bool deep = depth > 5;
    // A formula's rounding would pass for a fine feature of the posterior.
    const PosteriorLaw* posterior = AsPosterior(measure);
    const Measure& ruler =
        posterior && !deep ? posterior->definition().prior : measure;
    LOCALMASS_ASSIGN_OR_RETURN(const Values radii,
                               Ladder(ruler, center, 2, depth, 32, work));
    LOCALMASS_ASSIGN_OR_RETURN(
        const LogMasses masses,
        MassSolver(radii, Norm::kEuclidean, work).Solve(measure, center));
    const bool empty = masses.back().value == kLogZero;
    if (!std::ranges::all_of(masses,
                             [](const LogMass& mass) {
                               return mass.value == kLogZero ||
                                      (mass.value > kLeastLogMassOfCurve &&
                                       mass.error <
                                           1e-4 * std::max(1.0, -mass.value));
                             }) ||
        (deep && empty)) {
      continue;
    }
    MassCurve curve{.dimension = 1};
    for (size_t i = 0; i < radii.size(); ++i) {
      curve.log_radii.push_back(std::log(radii[i]));
      curve.log_masses.push_back(masses[i].value);
    }
    LOCALMASS_ASSIGN_OR_RETURN(MassIndex read,
                               EstimateMassIndex(curve, work.context()));
    for (const auto& [code, message] : read.warnings) work.Warn(code, message);
    if (!deep && !empty) {
      work.Warn("FORMULA_ROUNDED",
                "The index was read at radii no smaller than 1e-5 of the "
                "prior's scale. Below that the masses are 0 or inaccurate, "
                "perhaps only because a formula cancels.");
    }
    index.derivation.push_back(
        absl::StrCat("It is read from masses at radii from ", radii[0],
                     " down to ", radii.back(), "."));
    read.derivation.insert(read.derivation.begin(), index.derivation.begin(),
                           index.derivation.end());
    index = std::move(read);
    return absl::OkStatus();
  }
  GiveUp("The masses of small balls are too inaccurate to show their slope.",
         index, work);
  return absl::OkStatus();
}

// The slope is that of the share of the prior's mass, where the prior's own
// exponent is known. So the prior's log factor does not bias it.
absl::Status ReadBySampling(const Measure& measure, Broadcast center,
                            MassIndex& index, Work& work) {
  LOCALMASS_ASSIGN_OR_RETURN(const Values radii,
                             Ladder(measure, center, 2, 5, 3, work));
  LOCALMASS_ASSIGN_OR_RETURN(
      LogMasses masses,
      MassSolver(radii, Norm::kEuclidean, work).Solve(measure, center));
  if (masses.back().value == kLogZero) {
    if (masses.back().error == 0) {
      ConcludeDegenerate(Regime::kHole, index);
    } else {
      GiveUp("No sampled point near the center has mass. There may be a hole.",
             index, work);
    }
    return absl::OkStatus();
  }
  // The normaliser's error is common to all the radii.
  for (LogMass& mass : masses) {
    mass.error = std::sqrt(
        std::max(Square(mass.error) - Square(NormaliserError(measure)), 0.0));
  }
  double known = 0;
  if (const PosteriorLaw* posterior = AsPosterior(measure)) {
    const Measure& prior = posterior->definition().prior;
    LOCALMASS_ASSIGN_OR_RETURN(const LocalScale scale,
                               DeriveScale(prior, center, nullptr, work));
    if (!scale.undecided && scale.log_exponent != 0) {
      LOCALMASS_ASSIGN_OR_RETURN(
          const LogMasses base,
          MassSolver(radii, Norm::kEuclidean, work).Solve(prior, center));
      for (size_t i = 0; i < radii.size(); ++i) {
        masses[i] = {masses[i].value - base[i].value,
                     masses[i].error + base[i].error};
      }
      known = scale.exponent;
    }
  }
  const double run = std::log(radii[1] / radii[2]);
  const double outer = known + (masses[0].value - masses[1].value) / run;
  const double a = known + (masses[1].value - masses[2].value) / run;
  const double doubt =
      (masses[1].error + masses[2].error) / run + 3 * std::abs(a - outer);
  index.derivation.push_back(absl::StrCat(
      "Sampled masses at radii ", radii[0], ", ", radii[1], " and ", radii[2],
      " give exponents of ", outer, " and then ", a, "."));
  if (!(doubt < a / 4)) {
    GiveUp("The slopes of the sampled masses have not settled.", index, work);
    return absl::OkStatus();
  }
  work.Warn("LOG_FACTOR_UNSEEN",
            "Sampled masses cannot show a logarithmic factor of the "
            "likelihood, so the interval assumes none. One with the power b "
            "would make the exponent too small by about b / log(1 / r).");
  ConcludePowerLaw({a, a - doubt, a + doubt}, std::nullopt, index);
  return absl::OkStatus();
}

}  // namespace

absl::Status ReadIndexFromMasses(const Measure& measure, Broadcast center,
                                 MassIndex& index, Work& work) {
  index.basis = Basis::kNumerical;
  return measure.dimension() == 1
             ? ReadOnLine(measure, center, index, work)
             : ReadBySampling(measure, center, index, work);
}

}  // namespace localmass::core
