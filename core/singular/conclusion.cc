#include "core/singular/conclusion.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/index/regimes.h"

namespace localmass::core {
namespace {

void SetExponents(const Estimate& coefficient, std::optional<int> multiplicity,
                  Sublevels sublevels, MassIndex& index) {
  const double factor = static_cast<int>(sublevels);
  std::optional<Estimate> log_index;
  if (multiplicity) log_index = Exactly(*multiplicity - 1);
  const size_t sentences = index.derivation.size();
  ConcludePowerLaw({factor * coefficient.value, factor * coefficient.lower,
                    factor * coefficient.upper},
                   log_index, index);
  // Its closing sentence speaks of balls, where the user of a loss asked for
  // lambda.
  if (sublevels == Sublevels::kOfLoss) index.derivation.resize(sentences);
}

std::string WhyUnsettled(const Cooling& cooling, const CoolingLimit& limit) {
  if (cooling.ending == Cooling::kFlat) {
    return "In double precision, the function appears to equal its minimum on "
           "a region of positive volume. If it really does, the exponent is 0.";
  }
  if (cooling.ending == Cooling::kRose)
    return "The sampler could not reach values as low as the value at the "
           "point itself, so the exponent cannot be estimated.";
  switch (limit.status) {
    case CoolingLimit::kTooFewLevels:
      return cooling.ending == Cooling::kRounded
                 ? "The function's values stopped agreeing with its gradients "
                   "before the estimate of the exponent had converged. The "
                   "usual causes are rounding, noise in the values and a wrong "
                   "gradient."
                 : "Too few temperatures gave a usable estimate of the "
                   "exponent: the estimate was still rising, or the sampler's "
                   "independent runs had stopped agreeing.";
    case CoolingLimit::kNoShapeFits:
      return "The estimate of the exponent has not settled: it changes with "
             "the temperature in a way that none of the usual forms of "
             "convergence fits.";
    case CoolingLimit::kTooWide:
      return "The estimate of the exponent has not settled: different ways to "
             "extrapolate it to zero temperature give limits that are too far "
             "apart.";
    case CoolingLimit::kFrozen:
      return "The sampler stopped mixing, which makes the estimate of the "
             "exponent too high. The estimate is therefore only an upper "
             "bound.";
    case CoolingLimit::kSettled:
      break;
  }
  return "The estimate of the exponent lies above the proved upper bound, so "
         "it has not converged.";
}

}  // namespace

void ConcludeFromProof(const ExactExponents& exact, Sublevels sublevels,
                       MassIndex& index) {
  index.basis = Basis::kDerived;
  SetExponents(Exactly(exact.coefficient), exact.multiplicity, sublevels,
               index);
}

void ConcludeFromCooling(const Cooling& cooling, const CoolingLimit& limit,
                         const ExactExponents& exact, Sublevels sublevels,
                         MassIndex& index, Work& work) {
  index.basis = Basis::kStatistical;
  const double factor = static_cast<int>(sublevels);
  double bound = kInfinity;
  if (exact.finding == ExactExponents::kUpperBound) bound = exact.coefficient;
  const bool is_read = limit.HasFit() && cooling.HasCurve();
  if (is_read) {
    const auto level = [&](size_t at) {
      return std::pow(cooling.levels[at].excess, 1 / factor);
    };
    index.derivation.push_back(absl::StrFormat(
        "The exponent was extrapolated from %d independent runs of a tempered "
        "sampler, at %s between %.2g and %.2g. A change of behaviour below "
        "that range would not be seen.",
        kIslands,
        sublevels == Sublevels::kOfLoss ? "values of the excess loss e"
                                        : "radii",
        level(limit.trusted - 1), level(limit.first_fitted)));
    if (cooling.ending == Cooling::kRounded)
      index.derivation.emplace_back(
          "Rounding errors kept the sampler from going below that range.");
  }
  Estimate found = limit.coefficient;
  if (is_read && limit.status == CoolingLimit::kSettled &&
      found.lower < bound) {
    found.value = std::min(found.value, bound);
    if (bound < found.upper) {
      found.upper = bound;
      index.derivation.emplace_back(
          "The interval's upper end was lowered to the proved upper bound.");
    }
    if (limit.with_logarithm && !limit.multiplicity) {
      work.Warn("LOG_FACTOR_UNSEEN",
                absl::StrFormat(
                    "Over the range that was sampled, a logarithmic factor (a "
                    "multiplicity above 1) cannot be distinguished from slow "
                    "convergence. If there is such a factor, the exponent is "
                    "nearer %.3g. The interval covers both cases.",
                    factor * std::min(*limit.with_logarithm, bound)));
    }
    SetExponents(found, limit.multiplicity, sublevels, index);
    return;
  }
  if (is_read && limit.status == CoolingLimit::kFrozen)
    bound = std::min(bound, found.upper);
  if (bound < kInfinity) index.exponent_upper_bound = factor * bound;
  work.Warn("UNDETERMINED", WhyUnsettled(cooling, limit));
}

}  // namespace localmass::core
