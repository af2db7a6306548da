#ifndef LOCALMASS_CLIENT_IO_DRAWS_SAFETENSORS_H_
#define LOCALMASS_CLIENT_IO_DRAWS_SAFETENSORS_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace localmass::io {

struct Tensor {
  std::string type;
  std::vector<int64_t> shape;
  // In the file. If TensorType knows the type, its size suits the shape.
  absl::string_view data;
};

// The tensors of a safetensors file, by name. Reads only the header.
absl::StatusOr<std::map<std::string, Tensor>> ParseSafetensors(
    absl::string_view file);

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_DRAWS_SAFETENSORS_H_
