#ifndef LOCALMASS_CLIENT_IO_DRAWS_TENSOR_RECIPE_H_
#define LOCALMASS_CLIENT_IO_DRAWS_TENSOR_RECIPE_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "client/io/draws/tensor_formula.h"

namespace localmass::io {

// How a checkpoint's tensors give the law of each weight.
struct TensorRecipe {
  struct Gate {
    TensorFormula inclusion;
    // 1 minus that, in a form that keeps its digits where it is tiny.
    TensorFormula exclusion;
  };

  static absl::StatusOr<TensorRecipe> Parse(absl::string_view text,
                                            const Tensors& tensors);

  // Each once, and those of `loc` first.
  std::vector<std::string> Patterns() const;

  TensorFormula loc;
  TensorFormula scale;
  std::optional<Gate> gate;
};

// Whether what follows a # has a field of a recipe.
bool LooksLikeARecipe(absl::string_view text);

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_DRAWS_TENSOR_RECIPE_H_
