#ifndef LOCALMASS_CLIENT_IO_DRAWS_ARVIZ_H_
#define LOCALMASS_CLIENT_IO_DRAWS_ARVIZ_H_

#include <string>

#include "absl/status/statusor.h"
#include "client/io/draws/options.h"
#include "client/io/draws/sample.h"

namespace localmass::io {

// A group of a netCDF file, as ArviZ or xarray saves it. An empty `group` is
// the posterior, or the file itself if that has no groups.
absl::StatusOr<SelectedDraws> ReadArvizDraws(const std::string& path,
                                             const std::string& group,
                                             const DrawsOptions& options);

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_DRAWS_ARVIZ_H_
