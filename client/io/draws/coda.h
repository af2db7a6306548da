#ifndef LOCALMASS_CLIENT_IO_DRAWS_CODA_H_
#define LOCALMASS_CLIENT_IO_DRAWS_CODA_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "client/io/draws/options.h"
#include "client/io/draws/sample.h"

// The CODA files of JAGS and BUGS. STEMchain1.txt holds an iteration and a
// value on each line, one variable after another. STEMindex.txt gives each
// variable's name, first line and last line.
namespace localmass::io {

// Replaces each index among `paths` by its chains, and lists no file twice.
absl::StatusOr<std::vector<std::string>> WithCodaChains(
    const std::vector<std::string>& paths);

// The text of the index that belongs to this file, if it is a chain.
absl::StatusOr<std::optional<std::string>> FindCodaIndex(
    const std::string& chain_path);

absl::StatusOr<SelectedDraws> ParseCodaDraws(absl::string_view index,
                                             absl::string_view chain,
                                             const DrawsOptions& options);

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_DRAWS_CODA_H_
