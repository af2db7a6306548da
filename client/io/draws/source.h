#ifndef LOCALMASS_CLIENT_IO_DRAWS_SOURCE_H_
#define LOCALMASS_CLIENT_IO_DRAWS_SOURCE_H_

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "client/io/draws/options.h"

// A command line's PATH#PART, taken apart.
namespace localmass::io {

enum class FileFormat { kTable, kNetcdf, kNpy, kNpz, kSafetensors, kPyTorch };

struct Source {
  FileFormat format;
  std::string path;
  std::string part;  // After the #.
};

// Absent unless the path has the extension of a format.
std::optional<Source> ParseSource(absl::string_view argument);

// Removes weights=NAME or log_weights=NAME from the list in `part`.
absl::StatusOr<WeightsOption> TakeWeightsOption(std::string& part);

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_DRAWS_SOURCE_H_
