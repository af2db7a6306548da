#ifndef CORE_FORMULA_STABLE_LOGS_H_
#define CORE_FORMULA_STABLE_LOGS_H_

#include <cstddef>
#include <map>
#include <optional>

#include "absl/strings/string_view.h"
#include "core/formula/program_builder.h"

namespace localmass::core {

// Rewrites the logarithm of a probability or a rate so that it is never formed
// outside logarithms, where it would round to 0 or 1: log(1 - Phi(x)) becomes
// std_normal_lcdf(-x). Every rewriting is an identity wherever the original has
// a value. Arguments and results are instructions' numbers.
class StableLogs {
 public:
  explicit StableLogs(ProgramBuilder& builder) : builder_(builder) {}

  // The operation, in its stable form if it is a logarithm that has one.
  int Apply(const Operation& operation, int a, int b, size_t position);

 private:
  // factor * exp(exponent). An absent factor is 1, and an absent exponent 0.
  struct Split {
    std::optional<int> factor;
    std::optional<int> exponent;
  };

  std::optional<int> LogOf(int x);
  std::optional<int> LogOfOnePlus(int x);
  std::optional<int> OneMinus(int x);
  Split SplitOf(int x);
  Split SplitOfOperation(int x);
  Split SplitOfProduct(absl::string_view operation, int a, int b);
  std::optional<Split> SplitOfSum(absl::string_view operation, int a, int b);
  Split WithConstantInExponent(const Split& split);

  bool Is(int x, absl::string_view operation) const;
  std::optional<int> Negated(int x) const;  // The y of x = -y.
  int Make(absl::string_view operation, int a, int b);
  int Make(absl::string_view operation, int a) { return Make(operation, a, a); }
  int Number(double value) { return builder_.Constant(value, position_); }
  int Negative(int x);

  ProgramBuilder& builder_;
  size_t position_ = 0;
  int depth_ = 0;
  std::map<int, Split> splits_;
};

}  // namespace localmass::core

#endif  // CORE_FORMULA_STABLE_LOGS_H_
