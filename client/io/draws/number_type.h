#ifndef LOCALMASS_CLIENT_IO_DRAWS_NUMBER_TYPE_H_
#define LOCALMASS_CLIENT_IO_DRAWS_NUMBER_TYPE_H_

#include <optional>

#include "absl/strings/string_view.h"

namespace localmass::io {

// How a binary file stores a number.
struct NumberType {
  size_t bytes = 0;
  // Converts whole numbers' worth of `data` into as many doubles.
  void (*decode)(absl::string_view data, double* values) = nullptr;
  bool is_integer = false;
};

// By NumPy's name, such as "<f8". None for what is not a real number.
std::optional<NumberType> NumpyType(absl::string_view name);

// By safetensors' name, such as "BF16". None for floats of 8 bits or fewer.
std::optional<NumberType> TensorType(absl::string_view name);

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_DRAWS_NUMBER_TYPE_H_
