#ifndef LOCALMASS_CLIENT_IO_DRAWS_LAYERS_H_
#define LOCALMASS_CLIENT_IO_DRAWS_LAYERS_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/io/draws/tensor.h"
#include "client/io/draws/tensor_recipe.h"
#include "client/io/draws/variable.h"

namespace localmass::io {

// The tensors that give one variable of a network.
struct Layer {
  Variable variable;
  std::map<std::string, std::string> tensors;  // Their names, by pattern.
  std::string shaped_by;                       // The one whose shape it has.
};

// Groups the tensors by what the patterns' stars stand for, in the order of the
// layers' names. Notes tell of those that are left out.
absl::StatusOr<std::vector<Layer>> FindLayers(const TensorRecipe& recipe,
                                              const Tensors& tensors,
                                              std::vector<std::string>& notes);

// For each axis of the layer, how many of this tensor's elements a step along
// it passes: 0 where they repeat. Refuses a shape that fits in no way, or in
// several.
absl::StatusOr<std::vector<int64_t>> StridesInLayer(const Layer& layer,
                                                    const std::string& name,
                                                    const Tensor& tensor);

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_DRAWS_LAYERS_H_
