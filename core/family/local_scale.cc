#include "core/family/local_scale.h"

#include <cmath>

#include "absl/strings/str_cat.h"

namespace localmass::core {

std::string DescribeScale(const LocalScale& scale) {
  if (scale.undecided) return "a scale that the theorems do not give";
  if (scale.kind == LocalScale::kHole) return "no mass in small balls";
  if (scale.kind == LocalScale::kSuperPolynomial) {
    return "mass that vanishes faster than every power of r";
  }
  if (scale.IsAtom()) {
    return scale.log_constant < -700
               ? absl::StrCat("an atom of mass exp(", scale.log_constant, ")")
               : absl::StrCat("an atom of mass ", std::exp(scale.log_constant));
  }
  std::string text = "mass like";
  const auto add = [&](const char* base, double power) {
    if (power == 0) return;
    absl::StrAppend(&text, " ", base);
    if (power != 1) absl::StrAppend(&text, "^", power);
  };
  add("r", scale.exponent);
  add("(log 1/r)", scale.log_exponent);
  return text;
}

}  // namespace localmass::core
