#ifndef LOCALMASS_CLIENT_IO_DRAWS_TENSOR_FORMULA_H_
#define LOCALMASS_CLIENT_IO_DRAWS_TENSOR_FORMULA_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "client/io/draws/tensor.h"
#include "core/formula/expression.h"

namespace localmass::io {

// A formula whose names are patterns for tensors, such as
// "sqrt(exp(*.logvar))".
struct TensorFormula {
  // The tensors tell where a name that holds a - or a / ends. Errors start with
  // `field`.
  static absl::StatusOr<TensorFormula> Parse(absl::string_view field,
                                             absl::string_view text,
                                             const Tensors& tensors);

  // Whether it gives one tensor's values as they are.
  bool IsOneTensor() const {
    return patterns.size() == 1 &&
           expression.program().instructions.size() == 1;
  }

  std::vector<std::string> patterns;  // One for each of its parameters.
  core::Expression expression;
};

// "w.mu, w.rho", cut short if there are many.
std::string TensorNames(const Tensors& tensors);

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_DRAWS_TENSOR_FORMULA_H_
