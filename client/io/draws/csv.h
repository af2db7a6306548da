#ifndef LOCALMASS_CLIENT_IO_DRAWS_CSV_H_
#define LOCALMASS_CLIENT_IO_DRAWS_CSV_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "client/io/draws/options.h"
#include "client/io/draws/sample.h"
#include "client/io/file_bytes.h"

namespace localmass::io {

// A table of draws, from Stan or from anywhere else. It may be long, or several
// files joined. `getdist_columns` names its columns if it has no header.
absl::StatusOr<SelectedDraws> ParseCsvDraws(
    const FileBytes& file, const DrawsOptions& options,
    absl::Span<const std::string> getdist_columns = {});

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_DRAWS_CSV_H_
