#ifndef LOCALMASS_CLIENT_IO_DRAWS_SHARDS_H_
#define LOCALMASS_CLIENT_IO_DRAWS_SHARDS_H_

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/io/draws/files.h"
#include "client/io/draws/safetensors.h"

namespace localmass::io {

// The tensors of one network, which may be spread over several files.
struct Shards {
  std::vector<MappedFile> files;  // They hold the tensors' bytes.
  std::map<std::string, Tensor> tensors;
  std::vector<std::string> repeated;  // The tensors that several files have.
  std::vector<std::string> notes;
};

// Opens a safetensors file, or those that a glob matches. Errors name the file.
absl::StatusOr<Shards> OpenShards(const std::string& pattern);

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_DRAWS_SHARDS_H_
