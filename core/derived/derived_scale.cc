#include "core/derived/derived_scale.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/derived/derived_draws.h"
#include "core/derived/descent.h"
#include "core/derived/forms.h"
#include "core/derived/parts.h"
#include "core/draws/center.h"
#include "core/exec/status_macros.h"
#include "core/index/derived_index.h"
#include "core/index/scale_rules.h"
#include "core/measure/structure.h"
#include "core/posterior/components.h"
#include "core/posterior/posterior_law.h"
#include "core/singular/conclusion.h"

namespace localmass::core {
namespace {

struct ScaleProof {
  LocalScale scale = LocalScale::Undecided();
  ExactExponents exact;  // Of the squared distance, with the derivation.
};

// Whether the density is continuous and positive everywhere, with tails that
// fall faster than any power.
bool IsRegularEverywhere(const Measure& measure) {
  if (const auto* node = As<FamilyNode>(measure)) {
    const absl::string_view name = node->family->name;
    return name == "normal" || name == "laplace";
  }
  if (const auto* node = As<GaussianNode>(measure))
    return node->rank() == measure.dimension();
  if (const PosteriorLaw* posterior = AsPosterior(measure)) {
    // A regression's likelihood is continuous, positive and bounded.
    const Likelihood& likelihood = *posterior->definition().likelihood;
    return likelihood.formulas.empty() && likelihood.power_logs.empty() &&
           likelihood.walls.empty() &&
           IsRegularEverywhere(posterior->definition().prior);
  }
  return (As<ProductNode>(measure) || As<MixtureNode>(measure)) &&
         std::ranges::all_of(PartsOf(measure), IsRegularEverywhere);
}

bool HasIndependentCoordinates(const Measure& measure) {
  return As<ProductNode>(measure)
             ? std::ranges::all_of(PartsOf(measure), HasIndependentCoordinates)
             : IsCoordinatewise(measure);
}

// The Mellin transform of a product of independent factors is the product of
// theirs. So the least exponent decides, and the orders of its poles add.
absl::StatusOr<ScaleProof> ProveForMonomial(
    const Measure& source, const std::map<int64_t, double>& powers,
    Work& work) {
  ScaleProof proof;
  LocalScale product = {.kind = LocalScale::kHole};
  double log_off_atoms = 0;
  for (const auto& [coordinate, power] : powers) {
    LOCALMASS_ASSIGN_OR_RETURN(const Measure factor,
                               Marginal(source, {coordinate}, work.context()));
    LOCALMASS_ASSIGN_OR_RETURN(LocalScale own,
                               DeriveScale(factor, {}, nullptr, work));
    if (own.undecided ||
        (own.kind == LocalScale::kPowerLog && own.log_exponent < 0))
      return proof;
    if (own.IsAtom())
      log_off_atoms += LogOneMinusExp(std::min(own.log_constant, 0.0));
    own.exponent /= power;
    const bool is_tie =
        own.kind == LocalScale::kPowerLog && product.kind == own.kind &&
        CompareScales(LocalScale::Power(own.exponent, 0),
                      LocalScale::Power(product.exponent, 0)) == 0;
    if (is_tie) {
      product.log_exponent += own.log_exponent + 1;
    } else if (CompareScales(own, product) > 0) {
      product = own;
    }
  }
  proof.scale = log_off_atoms < 0
                    ? LocalScale::Power(0, LogOneMinusExp(log_off_atoms))
                    : product;
  proof.exact.derivation = {
      log_off_atoms < 0
          ? "The quantity is a product of independent factors, and is 0 where "
            "any of them is."
          : "The quantity is a product of powers of independent coordinates. "
            "Divide each coordinate's exponent at 0 by its power: the least "
            "result is the product's exponent. Its log index is the sum of "
            "those of the factors that have this least result, plus 1 for each "
            "such factor after the first.",
      absl::StrCat("That gives ", DescribeScale(proof.scale), ".")};
  return proof;
}

absl::StatusOr<ScaleProof> ProveScale(const DerivedNode& node, Broadcast center,
                                      Work& work) {
  const std::vector<Quantities::Named>& formulas =
      Quantities::In(node).formulas();
  if (formulas.size() == 1 && center[0] == 0 &&
      HasIndependentCoordinates(node.source)) {
    if (const auto powers =
            MonomialPowersOf(formulas[0].expression.program())) {
      LOCALMASS_ASSIGN_OR_RETURN(ScaleProof proof,
                                 ProveForMonomial(node.source, *powers, work));
      if (!proof.scale.undecided) return proof;
    }
  }
  ScaleProof proof;
  if (!IsRegularEverywhere(node.source)) return proof;
  std::vector<Program> programs;
  Values point;
  for (const Quantities::Named& formula : formulas) {
    point.push_back(center[std::ssize(programs)]);
    programs.push_back(formula.expression.program());
  }
  LOCALMASS_ASSIGN_OR_RETURN(proof.exact,
                             ExponentsAtAllZeros(programs, point, work));
  std::vector<std::string>& derivation = proof.exact.derivation;
  derivation.insert(derivation.begin(),
                    "The coordinates have a continuous positive density with "
                    "light tails. So the exponent is twice the learning "
                    "coefficient of K, the squared distance from the center, "
                    "at the most singular of its zeros.");
  if (proof.exact.finding == ExactExponents::kProved)
    proof.scale = LocalScale::Power(2 * proof.exact.coefficient, 0,
                                    proof.exact.multiplicity - 1);
  if (proof.exact.finding == ExactExponents::kConstant)
    proof.scale = LocalScale::Power(0, 0);
  if (proof.exact.finding == ExactExponents::kNoZeros)
    proof.scale = {.kind = LocalScale::kHole};
  return proof;
}

}  // namespace

absl::StatusOr<LocalScale> ProvedScaleOfDerived(const Measure& measure,
                                                Broadcast center, Work& work) {
  LOCALMASS_ASSIGN_OR_RETURN(
      const ScaleProof proof,
      ProveScale(*As<DerivedNode>(measure), center, work));
  return proof.scale;
}

absl::StatusOr<MassIndex> IndexOfDerived(const Measure& measure,
                                         Broadcast center, Work& work) {
  // A pole of the source's density can add logarithms, whatever the dimension.
  constexpr size_t kDimensionWithPoles = 5;
  const DerivedNode& node = *As<DerivedNode>(measure);
  WarnOfPosteriors(node.source, work);
  // These also show that the formulas have values.
  LOCALMASS_ASSIGN_OR_RETURN(
      const Measure draws,
      DrawQuantities(Quantities::In(node), node.source, work));
  LOCALMASS_ASSIGN_OR_RETURN(const ScaleProof proof,
                             ProveScale(node, center, work));
  MassIndex index{.dimension = measure.dimension(),
                  .derivation = proof.exact.derivation};
  if (!proof.scale.undecided) {
    ConcludeFromScale(proof.scale, NormaliserError(node.source), index);
    return index;
  }
  Work of_draws(work.context());
  LOCALMASS_ASSIGN_OR_RETURN(CenterReading reading,
                             ReadCenter(draws, center, of_draws));
  std::optional<Cooling> cooling;
  if (reading.index.regime != Regime::kAtom) {
    LOCALMASS_ASSIGN_OR_RETURN(
        cooling,
        CoolTowards(node, center, Norm::kEuclidean, std::nullopt, {}, work));
  }
  if (!cooling) {
    for (const auto& [code, message] : of_draws.TakeWarnings())
      work.Warn(code, message);
    return std::move(reading.index);
  }
  if (HasSeparateParts(node.source)) {
    work.Warn("MODES_MAY_BE_MISSING",
              "The measure has atoms or components. If one has so little "
              "weight that no particle starts in it, the sampler misses it, "
              "though it could decide the limit.");
  }
  const size_t dimension = IsRegularEverywhere(node.source)
                               ? node.source.dimension()
                               : kDimensionWithPoles;
  ConcludeFromCooling(*cooling, Extrapolate(cooling->levels, dimension),
                      proof.exact, Sublevels::kOfDistance, index, work);
  return index;
}

}  // namespace localmass::core
