#ifndef LOCALMASS_CLIENT_CLI_MEASURES_H_
#define LOCALMASS_CLIENT_CLI_MEASURES_H_

#include <optional>
#include <ostream>

#include "absl/status/statusor.h"
#include "client/cli/options.h"
#include "client/cli/progress.h"
#include "client/cli/sources.h"
#include "client/cli/stan_models.h"
#include "localmass/v1/mass_index.pb.h"

namespace localmass::cli {

struct Measures {
  v1::Measure target;         // Or the only one.
  v1::Measure approximation;  // Empty for a command that has none.
  Sources sources;            // In place of both, where the question splits.
  std::optional<v1::Measure> prior;  // For Bayes factors of `target`.
};

// What the command line's arguments stand for, under all of its flags. What a
// reader has to say of a file goes to `notes`, and Stan programs to `models`.
absl::StatusOr<Measures> LoadMeasures(const Options& options,
                                      StanModels& models, std::ostream& notes,
                                      Progress& progress);
absl::StatusOr<v1::MassCurve> LoadCurve(const Options& options,
                                        std::ostream& notes);

}  // namespace localmass::cli

#endif  // LOCALMASS_CLIENT_CLI_MEASURES_H_
