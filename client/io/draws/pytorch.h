#ifndef LOCALMASS_CLIENT_IO_DRAWS_PYTORCH_H_
#define LOCALMASS_CLIENT_IO_DRAWS_PYTORCH_H_

#include <string>

#include "absl/status/status.h"

namespace localmass::io {

// The refusal of a file from torch.save, with the two lines of Python that
// convert it.
absl::Status RefusePyTorchFile(const std::string& path);

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_DRAWS_PYTORCH_H_
