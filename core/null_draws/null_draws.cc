#include "core/null_draws/null_draws.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/draws/draws_mass.h"
#include "core/draws/series.h"
#include "core/draws/share.h"
#include "core/draws/ties.h"
#include "core/exec/status_macros.h"
#include "core/null_draws/density_at_null.h"
#include "core/null_draws/one_mode.h"
#include "core/null_draws/sorted_draws.h"
#include "core/sample/rounding.h"

namespace localmass::core {
namespace {

// A count's interval and the bound under one mode share the risk of 5%.
constexpr double kRiskOfCount = 0.025;
constexpr double kRiskOfBound = 0.025;
// With fewer effective draws in it, a narrow null is better served by the
// density around it.
constexpr double kFewestToCount = 10;
// Draws that weigh less than this part of an effective draw give no estimate.
constexpr double kLightestCount = 0.01;

constexpr double kShareOfTail = 0.05;

constexpr char kModelGivesNumber[] =
    " To get the number, give the model itself in place of its draws.";

// The draws around one null, and what they show of their own quality.
struct DrawsAtNull {
  Measure draws;  // It keeps the series' sample alive.
  Series offsets;
  SortedDraws sorted;
  double tail_effective_draws = 0;
  bool chains_disagree = false;
};

absl::StatusOr<DrawsAtNull> Inspect(const Measure& draws, Series offsets,
                                    Work& work) {
  LOCALMASS_ASSIGN_OR_RETURN(SortedDraws sorted,
                             SortedDraws::Of(offsets, work));
  LOCALMASS_ASSIGN_OR_RETURN(const std::vector<Share> shares,
                             SharesBelow(offsets.View(), {0.0}, work));
  const bool disagree = ChainsDisagree(offsets, sorted);
  return DrawsAtNull{draws, std::move(offsets), std::move(sorted),
                     shares[0].tail_effective_draws, disagree};
}

absl::StatusOr<DrawsAtNull> InspectAsGiven(const Measure& given, double center,
                                           Work& work) {
  if (As<DrawsNode>(given) == nullptr || given.dimension() != 1)
    return absl::InternalError("a null's weight needs draws on the line");
  const Measure draws = WithoutCopies(given);
  const DrawsNode& node = *As<DrawsNode>(draws);
  WarnOfSample(*node.sample, work);
  LOCALMASS_ASSIGN_OR_RETURN(Series offsets, Offsets(node, center, work));
  return Inspect(draws, std::move(offsets), work);
}

// The same draws, with each rounded value spread over its step.
absl::StatusOr<DrawsAtNull> Unrounded(DrawsAtNull given, double center,
                                      Work& work) {
  LOCALMASS_ASSIGN_OR_RETURN(const Measure smooth,
                             WithoutRounding(given.draws, work));
  const DrawsNode& node = *As<DrawsNode>(smooth);
  if (node.sample.get() == given.offsets.sample) return given;
  LOCALMASS_ASSIGN_OR_RETURN(Series offsets, Offsets(node, center, work));
  // Spreading must not carry a draw over an edge of the support at the null.
  for (double& x : offsets.values) {
    if (given.sorted.least() >= 0) x = std::abs(x);
    if (given.sorted.greatest() <= 0) x = -std::abs(x);
  }
  return Inspect(smooth, std::move(offsets), work);
}

double StepNear(const DrawsAtNull& at, double center, double reach) {
  const std::vector<double> point = {center};
  return RoundingNear(*As<DrawsNode>(at.draws), Broadcast(point)).StepAt(reach);
}

std::vector<Warning> DoubtsOf(const DrawsAtNull& at) {
  std::vector<Warning> warnings;
  if (at.chains_disagree) {
    warnings.push_back(
        {"CHAINS_DISAGREE",
         ("The chains, or the halves of a chain, cover different values. The "
          "run has not converged, so do not rely on its Bayes factor.")});
  }
  if (std::optional<Warning> few =
          FewEffectiveDraws(at.offsets.size(), at.tail_effective_draws)) {
    warnings.push_back(*std::move(few));
  }
  return warnings;
}

double LogOddsOf(double log_share) {
  return log_share >= 0 ? kInfinity : log_share - LogOneMinusExp(log_share);
}

struct CountedNull {
  NullWeight weight;
  double effective_hits = 0;
};

absl::StatusOr<CountedNull> CountNull(const DrawsAtNull& at, double center,
                                      double radius, Work& work) {
  Series distances = at.offsets;
  for (double& x : distances.values) x = std::abs(x);
  // A rounded draw may lie half a step to either side of its value.
  const double step = radius > 0 ? StepNear(at, center, radius) : 0;
  if (radius < kFewestStepsInRadius * step) WarnOfRounding(step, work);
  const double edge = std::max(radius, std::numeric_limits<double>::min());
  LOCALMASS_ASSIGN_OR_RETURN(
      const std::vector<Share> shares,
      SharesBelow(distances.View(), {edge, edge - step / 2, edge + step / 2},
                  work));
  const Share& share = shares[0];
  CountedNull counted{
      .weight = {.kind = NullWeight::Kind::kOdds, .warnings = DoubtsOf(at)},
      .effective_hits = share.inside * share.effective_draws};
  NullWeight& weight = counted.weight;
  const Estimate log_share = share.LogMass(kRiskOfCount);
  weight.log_lower = LogOddsOf(
      std::min(log_share.lower, shares[1].LogMass(kRiskOfCount).lower));
  weight.log_upper = LogOddsOf(
      std::max(log_share.upper, shares[2].LogMass(kRiskOfCount).upper));
  if (counted.effective_hits < kLightestCount) {
    weight.log_lower = -kInfinity;
    weight.reason = absl::StrCat(
        share.inside > 0 ? "The draws in the null have almost no weight"
        : radius > 0     ? "No draw lies in the null"
                         : "No draw equals the null",
        ", so the draws give only a bound.", kModelGivesNumber);
  } else if (share.outside * share.effective_draws < kLightestCount) {
    weight.log_upper = kInfinity;
    weight.reason = absl::StrCat(
        share.outside > 0 ? "The draws outside the null have almost no weight"
                          : "Every draw lies in the null",
        ", so the draws give only a bound.", kModelGivesNumber);
  } else {
    weight.log_value = std::log(share.inside) - std::log(share.outside);
  }
  return counted;
}

// Lowers the weight's upper end to the bound under one mode, where that helps.
absl::Status BoundByOneMode(const DrawsAtNull& at, double radius,
                            NullWeight& weight, Work& work) {
  LOCALMASS_ASSIGN_OR_RETURN(
      const std::optional<double> log_density,
      LogDensityBound(at.offsets, at.sorted, radius, kRiskOfBound, work));
  if (!log_density) return absl::OkStatus();
  const double bound = radius > 0
                           ? LogOddsOf(*log_density + std::log(2 * radius))
                           : *log_density;
  // A slightly better bound on the odds is not worth an assumption.
  if (!(bound < weight.log_upper - kLog2 / 2)) return absl::OkStatus();
  weight.log_upper = bound;
  weight.assumes_one_mode = true;
  const double below = at.sorted.ShareBelow(0);
  weight.reason = absl::StrCat(
      std::min(below, 1 - below) < kShareOfTail
          ? "Too few draws come near the null, so they give only a bound."
          : "The draws near the null are too few or too uneven for an "
            "estimate, so they give only a bound.",
      kModelGivesNumber);
  if (at.chains_disagree) {
    absl::StrAppend(&weight.reason,
                    " The chains disagree, so they may have missed a mode near "
                    "the null, and then the bound is wrong.");
  }
  if (ShowsSeveralModes(at.sorted, at.tail_effective_draws)) {
    const std::string doubt =
        "The draws show more than one mode. The bound is wrong if another "
        "mode, "
        "which the draws missed, lies near the null.";
    absl::StrAppend(&weight.reason, " ", doubt);
    weight.warnings.push_back({"SEVERAL_MODES", doubt});
  }
  return absl::OkStatus();
}

absl::StatusOr<NullWeight> WeighPoint(DrawsAtNull given, double center,
                                      Work& work) {
  const double step = StepNear(given, center, 0);
  if (given.sorted.least() == 0 && given.sorted.greatest() == 0) {
    return NullWeight{.reason =
                          "Every draw equals the null. Either the sampler "
                          "never moved, or the draws have too few digits.",
                      .warnings = DoubtsOf(given)};
  }
  LOCALMASS_ASSIGN_OR_RETURN(const DrawsAtNull at,
                             Unrounded(std::move(given), center, work));
  const double least_radius = kFewestStepsInRadius * step;
  LOCALMASS_ASSIGN_OR_RETURN(
      const DensityAtNull density,
      EstimateDensityAtNull(at.offsets, at.sorted, least_radius, work));
  NullWeight weight{.warnings = DoubtsOf(at)};
  if (density.log_density) {
    weight.log_value = density.log_density->value;
    weight.log_lower = density.log_density->lower;
    weight.log_upper = density.log_density->upper;
    return weight;
  }
  constexpr double kMostUnresolved = 0.05;
  if (at.sorted.ShareBetween(-least_radius, least_radius) > kMostUnresolved) {
    WarnOfRounding(step, work);
    weight.reason =
        "The draws have too few digits to show a density at the null.";
    return weight;
  }
  if (density.is_peak) {
    weight.reason =
        "The draws peak too sharply at the null to show a density, which may "
        "be infinite there. Test an interval around the null instead.";
    return weight;
  }
  weight.reason = absl::StrCat(
      "The draws near the null are too few or too uneven to show a density.",
      kModelGivesNumber);
  LOCALMASS_RETURN_IF_ERROR(BoundByOneMode(at, 0, weight, work));
  return weight;
}

absl::StatusOr<NullWeight> WeighInterval(DrawsAtNull given, double center,
                                         double radius, Work& work) {
  LOCALMASS_ASSIGN_OR_RETURN(CountedNull counted,
                             CountNull(given, center, radius, work));
  NullWeight& weight = counted.weight;
  const double step = StepNear(given, center, 0);
  if (counted.effective_hits >= kFewestToCount ||
      FindTies(given.offsets, step).atom) {
    return weight;
  }
  LOCALMASS_ASSIGN_OR_RETURN(const DrawsAtNull at,
                             Unrounded(std::move(given), center, work));
  LOCALMASS_ASSIGN_OR_RETURN(
      const DensityAtNull density,
      EstimateDensityAtNull(at.offsets, at.sorted, kFewestStepsInRadius * step,
                            work));
  // Over so small a part of the window, the density is as good as straight.
  constexpr double kWidestPartOfWindow = 0.1;
  if (density.log_density && radius <= kWidestPartOfWindow * density.reach) {
    const auto [value, lower, upper] = *density.log_density;
    const double log_width = std::log(2 * radius);
    const double log_odds = LogOddsOf(value + log_width);
    if (weight.log_lower <= log_odds && log_odds <= weight.log_upper) {
      weight.log_value = log_odds;
      weight.log_lower = LogOddsOf(lower + log_width);
      weight.log_upper = LogOddsOf(upper + log_width);
      weight.reason.clear();
      return weight;
    }
  }
  if (counted.effective_hits < kLightestCount && !density.is_peak)
    LOCALMASS_RETURN_IF_ERROR(BoundByOneMode(at, radius, weight, work));
  return weight;
}

bool IsDiscreteColumn(const DrawsAtNull& at) {
  const DrawsNode& node = *As<DrawsNode>(at.draws);
  return Rounding(*node.sample, node.columns.front()).is_discrete();
}

absl::StatusOr<NullWeight> CountedOdds(const DrawsAtNull& at, double center,
                                       double radius, Work& work) {
  LOCALMASS_ASSIGN_OR_RETURN(CountedNull counted,
                             CountNull(at, center, radius, work));
  return std::move(counted.weight);
}

}  // namespace

absl::StatusOr<NullWeight> NullWeightOfDraws(const Measure& draws,
                                             double center, double radius,
                                             Work& work) {
  LOCALMASS_ASSIGN_OR_RETURN(DrawsAtNull at,
                             InspectAsGiven(draws, center, work));
  if (IsDiscreteColumn(at)) return CountedOdds(at, center, radius, work);
  if (radius > 0) return WeighInterval(std::move(at), center, radius, work);
  if (FindTies(at.offsets, StepNear(at, center, 0)).atom)
    return CountedOdds(at, center, 0, work);
  return WeighPoint(std::move(at), center, work);
}

absl::StatusOr<NullWeight> CountedOddsOfDraws(const Measure& draws,
                                              double center, double radius,
                                              Work& work) {
  LOCALMASS_ASSIGN_OR_RETURN(const DrawsAtNull at,
                             InspectAsGiven(draws, center, work));
  return CountedOdds(at, center, radius, work);
}

}  // namespace localmass::core
