#ifndef LOCALMASS_CLIENT_IO_DRAWS_SAFETENSORS_H_
#define LOCALMASS_CLIENT_IO_DRAWS_SAFETENSORS_H_

#include "absl/status/statusor.h"
#include "client/io/draws/tensor.h"
#include "client/io/file_bytes.h"

namespace localmass::io {

// The tensors of a safetensors file, by name. Reads only the header.
absl::StatusOr<Tensors> ParseSafetensors(const FileBytes& bytes);

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_DRAWS_SAFETENSORS_H_
