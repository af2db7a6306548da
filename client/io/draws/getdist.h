#ifndef LOCALMASS_CLIENT_IO_DRAWS_GETDIST_H_
#define LOCALMASS_CLIENT_IO_DRAWS_GETDIST_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace localmass::io {

// The columns of ROOT.txt, ROOT_1.txt or ROOT.1.txt, from ROOT.paramnames: the
// weight, minus the log density, and the parameters. Empty without that file.
absl::StatusOr<std::vector<std::string>> FindGetDistColumns(
    const std::string& chain_path);

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_DRAWS_GETDIST_H_
