// How far a matrix may be from what it should be, if floats made it.
#ifndef CORE_MEASURE_SINGLE_PRECISION_H_
#define CORE_MEASURE_SINGLE_PRECISION_H_

#include <cstdint>
#include <limits>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "localmass/core/answer.h"

namespace localmass::core {

// The relative error of a well-conditioned result of many operations on floats.
inline constexpr double kSingleRounding =
    32 * double{std::numeric_limits<float>::epsilon()};
// An inverse's asymmetry grows with its condition number, but past this no
// digit is worth keeping.
inline constexpr double kMostSingleAsymmetry = 1e-2;

inline Warning SinglePrecisionWarning(absl::string_view name,
                                      absl::string_view finding) {
  return {"SINGLE_PRECISION",
          absl::StrCat("A Gaussian's ", name, " is ", finding,
                       ". Compute it in double precision for more digits.")};
}

inline Warning AsymmetryWarning(absl::string_view name) {
  return SinglePrecisionWarning(name,
                                "symmetric only to single precision, and was "
                                "averaged with its transpose");
}

inline Warning NegativeEigenvalueWarning(absl::string_view name, int64_t rank) {
  return SinglePrecisionWarning(
      name, absl::StrCat("positive semi-definite only to single precision. "
                         "Eigenvalues within that rounding of 0 were set to 0, "
                         "which leaves rank ",
                         rank));
}

}  // namespace localmass::core

#endif  // CORE_MEASURE_SINGLE_PRECISION_H_
