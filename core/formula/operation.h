#ifndef CORE_FORMULA_OPERATION_H_
#define CORE_FORMULA_OPERATION_H_

#include <optional>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "core/numerics/array_kernels.h"

namespace localmass::core {

struct Partials {
  double a = 0;
  double aa = 0;
  double b = 0;
  double ab = 0;
  double bb = 0;
};

// How a function behaves around a point.
enum class Smoothness { kBroken, kContinuous, kSmooth };  // Roughest first.

// A primitive of the formula language. One of a single operand ignores b.
struct Operation {
  const char* name;
  int operands;
  double (*value)(double a, double b);
  Partials (*partials)(double a, double b, double value);
  std::optional<ArrayFunction> kernel;
  // Where operands and value are finite. Null if it is smooth at all of those.
  Smoothness (*smoothness)(double a, double b, bool a_varies, bool b_varies);
};

absl::Span<const Operation> Operations();
// Null if there is none of this name.
const Operation* FindOperation(absl::string_view name);

}  // namespace localmass::core

#endif  // CORE_FORMULA_OPERATION_H_
