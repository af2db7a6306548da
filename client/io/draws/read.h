#ifndef LOCALMASS_CLIENT_IO_DRAWS_READ_H_
#define LOCALMASS_CLIENT_IO_DRAWS_READ_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "client/io/draws/options.h"
#include "client/parts/coordinate_source.h"
#include "localmass/v1/measure.pb.h"

// Measures from the files that samplers and networks save. The formats and
// their rules are in docs/draws-files.md.
namespace localmass::io {

struct FileMeasure {
  // `draws`, or a network's weights; `variables` names its coordinates.
  v1::Measure measure;
  // Sentences for the user, such as that a run was cut short.
  std::vector<std::string> notes;
};

struct FileCoordinates {
  // Its parts are `draws`, or for a network `normal`, `normal_or_atom` or
  // `spike_and_slab`. A network's values are read, and checked, only as they
  // are taken.
  std::unique_ptr<parts::CoordinateSource> source;
  std::vector<std::string> notes;
};

// Whether `argument` is for OpenDraws: PATH or PATH#PART, where PATH ends in
// the extension of a format that it reads, or of one that it says how to
// convert.
bool IsDrawsArgument(absl::string_view argument);

// Opens a file, or those that a glob matches as chains or shards. Errors name
// the file. Only the options' `max_numbers` gives RESOURCE_EXHAUSTED.
absl::StatusOr<FileCoordinates> OpenDraws(const std::string& argument,
                                          const DrawsOptions& options = {});

// OpenDraws, and then all the coordinates.
absl::StatusOr<FileMeasure> ReadDraws(const std::string& argument,
                                      const DrawsOptions& options = {});

// Applies the options' `renames` and `select` to a measure from any other
// source; the latter makes it a marginal. A measure that names no variables is
// returned as it is.
absl::StatusOr<FileMeasure> SelectVariables(v1::Measure measure,
                                            const DrawsOptions& options);

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_DRAWS_READ_H_
