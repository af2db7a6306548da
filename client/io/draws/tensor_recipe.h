#ifndef LOCALMASS_CLIENT_IO_DRAWS_TENSOR_RECIPE_H_
#define LOCALMASS_CLIENT_IO_DRAWS_TENSOR_RECIPE_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace localmass::io {

// Which tensors hold a normal's parameters, and in what form.
struct TensorRecipe {
  static constexpr absl::string_view kExample =
      "loc=*.mu,scale=softplus(*.rho)";

  static absl::StatusOr<TensorRecipe> Parse(absl::string_view text);

  // The standard deviation that a stored value stands for.
  double Scale(double stored) const;

  // Patterns with equally many stars, which pair the tensors.
  std::string loc;
  std::string scale;
  std::vector<double (*)(double)> transforms;  // The innermost first.
};

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_DRAWS_TENSOR_RECIPE_H_
