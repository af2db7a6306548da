#include "core/draws/draws_limits.h"

#include <cmath>

#include "absl/strings/str_format.h"
#include "core/divergence/limits.h"
#include "core/draws/center.h"
#include "core/draws/share.h"
#include "core/exec/status_macros.h"
#include "core/index/regimes.h"
#include "core/index/scale_rules.h"
#include "core/mass/mass_methods.h"
#include "core/numerics/special_functions.h"
#include "core/posterior/components.h"

namespace localmass::core {
namespace {

// Exponents from draws must differ by this much, beyond their errors, since any
// slowly varying factor moves them a little.
constexpr double kLeastGap = 0.05;
// About the most that a log index of 1 moves an exponent from draws.
constexpr double kGapOfLogFactor = 0.5;

// One measure at the center, whether derived or estimated.
struct Local {
  std::string words;
  std::optional<Estimate> exponent;  // Absent where undetermined.
  double log_exponent = 0;
  bool atom = false;
  std::optional<Estimate> log_level;  // The atom's mass, or the density.
};

absl::StatusOr<Local> OfDraws(const Measure& draws, Broadcast center,
                              Work& work) {
  LOCALMASS_ASSIGN_OR_RETURN(const CenterReading reading,
                             ReadCenter(draws, center, work));
  Local local{.words = "draws that do not settle its index",
              .exponent = reading.index.exponent,
              .log_level = reading.log_density};
  if (const std::optional<Estimate>& mass = reading.index.atom_mass) {
    local.words = absl::StrFormat("an atom of mass about %.3g", mass->value);
    local.atom = true;
    local.log_level = {std::log(mass->value), std::log(mass->lower),
                       std::log(mass->upper)};
  } else if (local.exponent) {
    local.words = absl::StrFormat("mass like r^a, with a between %.3g and %.3g",
                                  local.exponent->lower, local.exponent->upper);
  }
  return local;
}

absl::StatusOr<Local> OfKnown(const Measure& measure, Broadcast center,
                              Norm norm, Work& work) {
  LOCALMASS_ASSIGN_OR_RETURN(const LocalScale scale,
                             DeriveScale(measure, center, nullptr, work));
  if (scale.undecided) return Local{.words = DescribeScale(scale)};
  const bool power = scale.kind == LocalScale::kPowerLog;
  Local local{.words = DescribeScale(scale),
              .exponent = Exactly(power ? scale.exponent : kInfinity),
              .log_exponent = scale.log_exponent,
              .atom = scale.IsAtom()};
  const auto d = static_cast<double>(measure.dimension());
  if (local.atom) {
    const double error = NormaliserError(measure);
    local.log_level = {scale.log_constant, scale.log_constant - error,
                       scale.log_constant + error};
  } else if (power && scale.exponent == d && scale.log_exponent == 0) {
    constexpr std::array<double, 1> kTiny = {1e-300};
    LOCALMASS_ASSIGN_OR_RETURN(
        const LogMasses mass,
        MassSolver(kTiny, norm, work).Solve(measure, center));
    const double log_volume = norm == Norm::kMaximum
                                  ? d * kLog2
                                  : d / 2 * kLogPi - LogGamma(d / 2 + 1);
    const double level = mass[0].value - log_volume - d * std::log(kTiny[0]);
    local.log_level = {level, level - mass[0].error, level + mass[0].error};
  }
  return local;
}

// The ends of about a 99.7% interval.
double FarLower(const Estimate& a) {
  return a.lower == a.value ? a.value : 1.5 * a.lower - a.value / 2;
}
double FarUpper(const Estimate& a) {
  return a.upper == a.value ? a.value : 1.5 * a.upper - a.value / 2;
}

ScaleOrder OrderOf(const Local& p, const Local& q) {
  if (!p.exponent || !q.exponent) return ScaleOrder::kUndetermined;
  if (p.atom != q.atom)
    return p.atom ? ScaleOrder::kThinner : ScaleOrder::kThicker;
  if (p.log_level && q.log_level) return ScaleOrder::kSame;
  const double gap =
      kLeastGap + kGapOfLogFactor * std::abs(p.log_exponent + q.log_exponent);
  if (FarLower(*q.exponent) > FarUpper(*p.exponent) + gap)
    return ScaleOrder::kThinner;
  if (FarLower(*p.exponent) > FarUpper(*q.exponent) + gap)
    return ScaleOrder::kThicker;
  return ScaleOrder::kUndetermined;
}

std::string Conclusion(const Local& p, const Local& q,
                       const ReKlBounds& answer) {
  if (const std::optional<Estimate>& ratio = answer.log_density_ratio) {
    return absl::StrFormat(
        "The approximation's %s %s (95%% interval %.3g to %.3g times). As far "
        "as the draws reach, the Mass Indices are the same.",
        p.atom ? "atom holds" : "small balls hold",
        DescribeRatio(ratio->value, 3), std::exp(ratio->lower),
        std::exp(ratio->upper));
  }
  const char* finding = "The draws do not settle which measure is the thinner";
  if (answer.order == ScaleOrder::kThinner) {
    finding = p.atom ? "The approximation loses the target's atom"
                     : "As far as the draws reach, the approximation is "
                       "thinner than the target";
  } else if (answer.order == ScaleOrder::kThicker) {
    finding = q.atom ? "The approximation has an atom that the target lacks"
                     : "As far as the draws reach, the approximation is "
                       "thicker than the target";
  }
  const bool target_lacks = p.atom || !p.log_level;
  const Local& lacking = target_lacks ? p : q;
  return absl::StrFormat("%s. There is no density ratio, as %s %s.", finding,
                         target_lacks ? "the target" : "the approximation",
                         lacking.exponent
                             ? "shows no positive, finite density at the point"
                             : "has too few draws near the point");
}

}  // namespace

absl::StatusOr<bool> EstimateLimits(const Measure& p, const Measure& q,
                                    Broadcast center, Norm norm,
                                    ReKlBounds& answer, Work& work) {
  const auto local_of = [&](const Measure& measure) {
    return As<DrawsNode>(measure) ? OfDraws(measure, center, work)
                                  : OfKnown(measure, center, norm, work);
  };
  LOCALMASS_ASSIGN_OR_RETURN(const Local target, local_of(p));
  LOCALMASS_ASSIGN_OR_RETURN(const Local approximation, local_of(q));
  answer.basis = Basis::kStatistical;
  answer.order = OrderOf(target, approximation);
  if (answer.order == ScaleOrder::kSame && target.log_level &&
      approximation.log_level) {
    answer.log_density_ratio =
        LogRatioOfEstimates(*target.log_level, *approximation.log_level);
  }
  answer.derivation = {
      absl::StrFormat("At the point, the target p has %s.", target.words),
      absl::StrFormat("The approximation q has %s.", approximation.words),
      Conclusion(target, approximation, answer)};
  return target.atom || approximation.atom;
}

}  // namespace localmass::core
