#ifndef LOCALMASS_CLIENT_IO_DRAWS_READ_H_
#define LOCALMASS_CLIENT_IO_DRAWS_READ_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "client/io/draws/options.h"
#include "localmass/v1/measure.pb.h"

// Measures from the files that samplers and networks save. The formats and
// their rules are in docs/draws-files.md.
namespace localmass::io {

struct FileMeasure {
  // `draws`, or from safetensors a `normal`; `variables` names its coordinates.
  v1::Measure measure;
  // Sentences for the user, such as that a run was cut short.
  std::vector<std::string> notes;
};

// Whether `argument` is for ReadDraws: PATH or PATH#PART, where PATH ends in
// the extension of a format that it reads.
bool IsDrawsArgument(absl::string_view argument);

// Reads a file, or those that a glob matches as chains or shards. Errors name
// the file.
absl::StatusOr<FileMeasure> ReadDraws(const std::string& argument,
                                      const DrawsOptions& options = {});

// Applies the options' `renames` and `select` to a measure from any other
// source; the latter makes it a marginal. A measure that names no variables is
// returned as it is.
absl::StatusOr<FileMeasure> SelectVariables(v1::Measure measure,
                                            const DrawsOptions& options);

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_DRAWS_READ_H_
