#ifndef LOCALMASS_CLIENT_IO_DRAWS_SHARDS_H_
#define LOCALMASS_CLIENT_IO_DRAWS_SHARDS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/io/draws/source.h"
#include "client/io/draws/tensor.h"

namespace localmass::io {

// The tensors of one network, which may be spread over several files.
struct Shards {
  Tensors tensors;
  std::vector<std::string> repeated;  // The tensors that several files have.
  std::vector<std::string> notes;
};

// Opens a safetensors or .npz file, or those that a glob matches. Errors name
// the file.
absl::StatusOr<Shards> OpenShards(const std::string& pattern,
                                  FileFormat format);

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_DRAWS_SHARDS_H_
