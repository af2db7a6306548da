#ifndef CORE_FORMULA_ROUNDED_ZERO_H_
#define CORE_FORMULA_ROUNDED_ZERO_H_

#include <optional>

#include "absl/types/span.h"
#include "core/formula/program.h"

// A likelihood of 0 may be a true zero, or the logarithm of a small number that
// was rounded away, as 1 - p is where p has rounded to 1.
namespace localmass::core {

// Whether the program takes a logarithm of anything that may round so.
bool MayRoundToZero(const Program& program);

// Given every instruction's value, the logarithm through which rounding alone
// made the result -infinity, if one did.
std::optional<size_t> FindRoundedZero(const Program& program,
                                      absl::Span<const double> values);

}  // namespace localmass::core

#endif  // CORE_FORMULA_ROUNDED_ZERO_H_
