#ifndef LOCALMASS_CLIENT_IO_DRAWS_TENSOR_H_
#define LOCALMASS_CLIENT_IO_DRAWS_TENSOR_H_

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/io/draws/number_type.h"
#include "client/io/file_bytes.h"

namespace localmass::io {

// An array in a checkpoint.
struct Tensor {
  std::string type_name;
  std::optional<NumberType> type;  // Absent if it cannot be read.
  std::vector<int64_t> shape;
  bool column_major = false;
  // Gives bytes that suit the type and shape. It is told how many of the
  // numbers are wanted.
  std::function<absl::StatusOr<FileBytes>(int64_t wanted)> open;
};

using Tensors = std::map<std::string, Tensor>;

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_DRAWS_TENSOR_H_
