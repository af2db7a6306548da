#include "core/index/regimes.h"

#include "absl/strings/str_cat.h"
#include "core/numerics/log_math.h"

namespace localmass::core {

void ConcludeDegenerate(Regime regime, MassIndex& index) {
  const bool thick =
      regime == Regime::kAtom || regime == Regime::kSubPolynomial;
  index.regime = regime;
  index.exponent = Exactly(thick ? 0 : kInfinity);
  index.power_index = Exactly(thick ? kInfinity : 0);
  index.upper_power_index = index.lower_power_index = index.power_index->value;
  index.derivation.push_back(absl::StrCat(
      thick
          ? "No power of r is as large as the mass, so the power index is "
            "infinite"
          : "Every power of r is larger than the mass, so the power index is 0",
      ", and there is no log index."));
}

void ConcludePowerLaw(const Estimate& exponent,
                      const std::optional<Estimate>& log_index,
                      MassIndex& index) {
  const auto dimension = static_cast<double>(index.dimension);
  index.regime = Regime::kPowerLaw;
  index.exponent = exponent;
  index.log_index = log_index;
  index.power_index = {dimension / exponent.value, dimension / exponent.upper,
                       dimension / exponent.lower};
  index.upper_power_index = index.lower_power_index = index.power_index->value;
  index.derivation.push_back(absl::StrCat(
      "The power index is d / a = ", index.dimension, " / ", exponent.value,
      " = ", index.power_index->value,
      log_index ? absl::StrCat(", and the log index is ", log_index->value, ".")
                : "; the log index is out of the evidence's reach."));
}

}  // namespace localmass::core
