#include "core/formula/rounded_zero.h"

#include <cmath>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/string_view.h"
#include "core/numerics/log_math.h"

namespace localmass::core {
namespace {

bool IsOneOf(const Instruction& it,
             std::initializer_list<absl::string_view> names) {
  return it.operation != nullptr &&
         absl::c_linear_search(names, it.operation->name);
}

// These come within rounding of a limit at ordinary arguments.
bool Saturates(const Instruction& it) {
  return IsOneOf(it, {"exp", "expm1", "log1p_exp", "Phi", "std_normal_lcdf",
                      "erf", "erfc", "tanh", "pow"});
}

bool IsLogarithm(const Instruction& it) {
  return IsOneOf(it, {"log", "log1p", "log1m_exp", "lmultiply", "lmultiply1m"});
}

}  // namespace

bool MayRoundToZero(const Program& program) {
  const std::vector<Instruction>& code = program.instructions;
  std::vector<bool> saturates(code.size());
  for (size_t i = 0; i < code.size(); ++i) {
    const Instruction& it = code[i];
    if (it.operation == nullptr || IsOneOf(it, {"step"})) continue;
    // A logarithm's argument is its last operand.
    if (IsLogarithm(it) && saturates[it.b]) return true;
    saturates[i] = Saturates(it) || saturates[it.a] || saturates[it.b];
  }
  return false;
}

std::optional<size_t> FindRoundedZero(const Program& program,
                                      absl::Span<const double> values) {
  const std::vector<Instruction>& code = program.instructions;
  // Whether a value has passed through a function that saturates, and for an
  // infinite one, the logarithm that made it so.
  std::vector<bool> inexact(code.size());
  std::vector<std::optional<size_t>> causes(code.size());
  const auto is_true_zero = [&](int i) {
    return values[i] == 0 && !inexact[i];
  };
  const auto is_true_infinity = [&](int i) {
    return std::isinf(values[i]) && !causes[i];
  };
  for (size_t i = 0; i < code.size(); ++i) {
    const Instruction& it = code[i];
    if (it.operation == nullptr || IsOneOf(it, {"step", "fmax"})) continue;
    const bool is_exact =
        is_true_infinity(it.a) || is_true_infinity(it.b) ||
        (values[i] == 0 && (is_true_zero(it.a) || is_true_zero(it.b)) &&
         !IsOneOf(it, {"+", "-"}));
    inexact[i] = !is_exact && (Saturates(it) || inexact[it.a] || inexact[it.b]);
    if (!std::isinf(values[i])) continue;
    if (IsLogarithm(it) && inexact[it.b] && std::isfinite(values[it.b])) {
      causes[i] = i;
    } else if (!is_exact || IsOneOf(it, {"log_sum_exp"})) {
      causes[i] = causes[it.a] ? causes[it.a] : causes[it.b];
    }
  }
  return values.back() == kLogZero ? causes.back() : std::nullopt;
}

}  // namespace localmass::core
