#ifndef LOCALMASS_CLIENT_IO_DRAWS_CSV_H_
#define LOCALMASS_CLIENT_IO_DRAWS_CSV_H_

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "client/io/draws/options.h"
#include "client/io/draws/sample.h"

namespace localmass::io {

// A table with a draw in each row, from Stan or from anywhere else.
absl::StatusOr<Sample> ParseCsvDraws(absl::string_view text,
                                     const DrawsOptions& options);

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_DRAWS_CSV_H_
