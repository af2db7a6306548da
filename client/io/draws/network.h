#ifndef LOCALMASS_CLIENT_IO_DRAWS_NETWORK_H_
#define LOCALMASS_CLIENT_IO_DRAWS_NETWORK_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "client/io/draws/options.h"
#include "client/io/draws/shards.h"
#include "client/parts/coordinate_source.h"

namespace localmass::io {

// A network's independent weights, which are read only as they are taken. The
// errors of that start with `path`.
absl::StatusOr<std::unique_ptr<parts::CoordinateSource>> OpenNetwork(
    const std::string& path, const Shards& shards, absl::string_view recipe,
    const DrawsOptions& options, std::vector<std::string>& notes);

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_DRAWS_NETWORK_H_
