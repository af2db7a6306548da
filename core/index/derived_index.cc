#include <algorithm>
#include <cmath>

#include "core/exec/input_checks.h"
#include "core/exec/status_macros.h"
#include "core/index/regimes.h"
#include "core/index/scale_rules.h"
#include "localmass/core/mass_index.h"

namespace localmass::core {

absl::StatusOr<MassIndex> DeriveMassIndex(const Measure& measure,
                                          const Values& center,
                                          const Context& context) {
  LOCALMASS_RETURN_IF_ERROR(CheckContext(context));
  LOCALMASS_RETURN_IF_ERROR(CheckPoint("center", center, measure.dimension()));
  Work work(context);
  MassIndex index{.basis = Basis::kDerived, .dimension = measure.dimension()};
  LOCALMASS_ASSIGN_OR_RETURN(
      const LocalScale scale,
      DeriveScale(measure, Broadcast(center), &index.derivation, work));
  if (scale.kind == LocalScale::kHole) {
    ConcludeDegenerate(Regime::kHole, index);
  } else if (scale.kind == LocalScale::kSuperPolynomial) {
    ConcludeDegenerate(Regime::kSuperPolynomial, index);
  } else if (scale.IsAtom()) {
    index.atom_mass = Exactly(std::min(std::exp(scale.log_constant), 1.0));
    ConcludeDegenerate(Regime::kAtom, index);
  } else if (scale.exponent == 0) {
    ConcludeDegenerate(Regime::kSubPolynomial, index);
  } else {
    ConcludePowerLaw(Exactly(scale.exponent), Exactly(scale.log_exponent),
                     index);
  }
  index.warnings = work.TakeWarnings();
  return index;
}

}  // namespace localmass::core
