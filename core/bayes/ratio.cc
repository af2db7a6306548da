#include "core/bayes/ratio.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

namespace localmass::core {
namespace {

// Jeffreys's scale.
struct EvidenceGrade {
  double factor;
  Evidence for_null;
  Evidence against_null;
};
constexpr std::array<EvidenceGrade, 4> kEvidenceGrades = {{
    {100, Evidence::kExtremeForNull, Evidence::kExtremeAgainstNull},
    {30, Evidence::kVeryStrongForNull, Evidence::kVeryStrongAgainstNull},
    {10, Evidence::kStrongForNull, Evidence::kStrongAgainstNull},
    {3, Evidence::kModerateForNull, Evidence::kModerateAgainstNull},
}};
constexpr double kLargestWeakFactor = 10;
// Logarithms that differ by less, beyond their errors, count as equal.
constexpr double kLeastJump = 1e-6;

double HalfWidthOf(const NullWeight& weight) {
  return (weight.log_upper - weight.log_lower) / 2;
}

// The limit of log(prior / posterior) for what the weights multiply.
struct LimitOfSides {
  double value = 0;
  double error = 0;
  const char* obstacle = nullptr;
};

// Draws give a density, which can be compared only with another.
LimitOfSides DensityOfSides(const NullReading& reading) {
  if (!reading.sides) return {};
  const auto& [below, above] = *reading.sides;
  const LocalScale regular = LocalScale::Power(1, 0);
  const double gap = std::abs(below.log_constant - above.log_constant);
  if (CompareScales(below, regular) != 0 ||
      CompareScales(above, regular) != 0 ||
      gap > kLeastJump + 2 * HalfWidthOf(reading.weight)) {
    return {.obstacle =
                "One density has an edge, a jump, a zero or a pole at the "
                "null, which the other measure's draws cannot show. Test an "
                "interval instead."};
  }
  return {(below.log_constant + above.log_constant) / 2, gap / 2};
}

const char* MismatchOfSide(const LocalScale& prior,
                           const LocalScale& posterior) {
  if (posterior.undecided) return kBrokenAtNull;
  const int order = CompareScales(prior, posterior);
  if (order == 0) return nullptr;
  if (prior.IsHole()) {
    return "The posterior has mass on a side of the null where the prior has "
           "none, so it did not come from this prior.";
  }
  if (posterior.IsHole()) {
    return "The prior has mass next to the null where the posterior has none. "
           "If the parameter is bounded, give the prior the same bounds.";
  }
  if (order < 0) {
    return "The posterior's density over the prior's grows without bound at "
           "the null. Either the likelihood does too, or the posterior did "
           "not come from this prior. Test an interval instead.";
  }
  const LocalScale regular = LocalScale::Power(1, 0);
  if (CompareScales(posterior, regular) == 0) {
    return "Near the null the posterior's mass vanishes faster than the "
           "prior's, as when an approximation misses the prior's pole. "
           "Their ratio has no finite limit; test an interval instead.";
  }
  return "The posterior's density over the prior's tends to 0 at the null. If "
         "the posterior came from this prior, the likelihood is 0 there, and "
         "the data rule that point out. For a finite factor, test an interval.";
}

LimitOfSides CompareSides(const NullReading& prior,
                          const NullReading& posterior) {
  if (!prior.sides || !posterior.sides) {
    const LimitOfSides top = DensityOfSides(prior);
    const LimitOfSides bottom = DensityOfSides(posterior);
    return {top.value - bottom.value, top.error + bottom.error,
            top.obstacle ? top.obstacle : bottom.obstacle};
  }
  double least = kInfinity;
  double most = -kInfinity;
  for (size_t k = 0; k < kSidesOfNull.size(); ++k) {
    const LocalScale& top = (*prior.sides)[k];
    const LocalScale& bottom = (*posterior.sides)[k];
    if (const char* obstacle = MismatchOfSide(top, bottom))
      return {.obstacle = obstacle};
    // A side that is thinner than every power adds nothing to a small ball.
    if (top.kind != LocalScale::kPowerLog) continue;
    least = std::min(least, top.log_constant - bottom.log_constant);
    most = std::max(most, top.log_constant - bottom.log_constant);
  }
  if (most - least > kLeastJump + 2 * (HalfWidthOf(prior.weight) +
                                       HalfWidthOf(posterior.weight))) {
    return {.obstacle =
                "The ratio of the posterior's density to the prior's jumps at "
                "the null, so it has no one value there. Test an interval "
                "instead."};
  }
  return {(least + most) / 2, (most - least) / 2};
}

const char* MismatchOfAtoms(const NullReading& prior,
                            const NullReading& posterior) {
  if (prior.IsOdds() == posterior.IsOdds()) return nullptr;
  if (posterior.IsOdds()) {
    return "The posterior has an atom at the null and the prior has none, so "
           "it did not come from this prior.";
  }
  return "The prior has an atom at the null and the posterior has none. Give "
         "the slab alone as the prior, or test an interval.";
}

bool IsPastRange(const std::optional<double>& log) {
  return log && std::isfinite(*log) && std::abs(*log) > -kLogFloor / 10;
}

}  // namespace

std::string ObstacleInPrior(const NullReading& prior,
                            const NullHypothesis& null) {
  constexpr char kNoMass[] =
      "The prior has no mass at the null, so it rules the null out before any "
      "data.";
  if (prior.IsUnknown()) return prior.weight.reason;
  if (prior.IsOdds()) {
    if (prior.weight.log_upper == kLogZero) return kNoMass;
    if (prior.weight.log_lower < kInfinity) return "";
    return null.IsPoint() ? "The prior fixes the parameter at the null, so "
                            "there is no alternative."
                          : "The null interval holds all of the prior, so "
                            "there is no alternative.";
  }
  if (!prior.sides) return "";
  const auto& [below, above] = *prior.sides;
  const LocalScale total = AddScales(below, above);
  if (total.undecided) {
    return "The prior's density has no known limit at the null. Test an "
           "interval instead.";
  }
  if (total.IsHole()) return kNoMass;
  if (total.kind == LocalScale::kSuperPolynomial) {
    return "The prior's density vanishes faster than any power at the null, "
           "so the densities have no ratio there. Test an interval instead.";
  }
  return "";
}

BayesFactor RatioOfReadings(const NullReading& prior,
                            const NullReading& posterior,
                            const NullHypothesis& null) {
  BayesFactor row{.center = null.center,
                  .radius = null.radius,
                  .log_lower = -kInfinity,
                  .log_upper = kInfinity,
                  .reason = ObstacleInPrior(prior, null)};
  if (!row.reason.empty()) return row;
  const auto refuse = [&](const std::string& reason) {
    row.reason = reason;
    return row;
  };
  if (posterior.IsUnknown()) return refuse(posterior.weight.reason);
  if (const char* obstacle = MismatchOfAtoms(prior, posterior))
    return refuse(obstacle);
  const LimitOfSides limit = CompareSides(prior, posterior);
  if (limit.obstacle) return refuse(limit.obstacle);
  const NullWeight& top = prior.weight;
  const NullWeight& bottom = posterior.weight;
  if (IsPastRange(top.log_value) || IsPastRange(bottom.log_value) ||
      IsPastRange(limit.value) || !std::isfinite(limit.value)) {
    return refuse(
        "The null is so far out that even the logarithm of its weight is past "
        "the range of doubles.");
  }
  // An end that is infinity less infinity is not known.
  row.log_lower = std::fmax(
      limit.value - limit.error + top.log_lower - bottom.log_upper, -kInfinity);
  row.log_upper = std::fmin(
      limit.value + limit.error + top.log_upper - bottom.log_lower, kInfinity);
  if (top.log_value && bottom.log_value) {
    const double value = limit.value + *top.log_value - *bottom.log_value;
    row.log_bayes_factor = value;
    if (prior.is_from_draws && posterior.is_from_draws &&
        std::isfinite(value)) {
      // Two samples' errors are independent, and add in squares.
      row.log_lower = value - std::hypot(*top.log_value - top.log_lower,
                                         bottom.log_upper - *bottom.log_value);
      row.log_upper = value + std::hypot(top.log_upper - *top.log_value,
                                         *bottom.log_value - bottom.log_lower);
    }
  } else {
    row.reason = bottom.log_value ? top.reason : bottom.reason;
  }
  row.assumes_one_mode = top.assumes_one_mode || bottom.assumes_one_mode;
  row.evidence = GradeEvidence(row.log_lower, row.log_upper);
  return row;
}

Evidence GradeEvidence(double log_lower, double log_upper) {
  for (const auto& [factor, for_null, against_null] : kEvidenceGrades) {
    if (log_lower >= std::log(factor)) return against_null;
    if (log_upper <= -std::log(factor)) return for_null;
  }
  return std::max(-log_lower, log_upper) < std::log(kLargestWeakFactor)
             ? Evidence::kWeak
             : Evidence::kUndetermined;
}

}  // namespace localmass::core
