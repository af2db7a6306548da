#ifndef LOCALMASS_CLIENT_IO_DRAWS_NUMPY_H_
#define LOCALMASS_CLIENT_IO_DRAWS_NUMPY_H_

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "client/io/draws/options.h"
#include "client/io/draws/sample.h"
#include "client/io/file_bytes.h"

// Draws in NumPy's files. `axes` says what an array starts with: "draws",
// "chains" and then draws, "draws,chains", or nothing where the shape leaves no
// doubt.
namespace localmass::io {

// One array, whose coordinates have no names.
absl::StatusOr<SelectedDraws> ParseNpyDraws(const FileBytes& file,
                                            absl::string_view axes,
                                            const DrawsOptions& options);

// An archive with an array for each variable.
absl::StatusOr<SelectedDraws> ParseNpzDraws(const FileBytes& file,
                                            absl::string_view axes,
                                            const DrawsOptions& options);

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_DRAWS_NUMPY_H_
