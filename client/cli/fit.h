#ifndef LOCALMASS_CLIENT_CLI_FIT_H_
#define LOCALMASS_CLIENT_CLI_FIT_H_

// The files that `fit` reads and writes.

#include <ostream>

#include "absl/status/statusor.h"
#include "client/cli/options.h"
#include "client/io/model/model.h"

namespace localmass::cli {

// What the reader has to say of the tables goes to `notes`.
absl::StatusOr<io::TableModel> LoadModel(const Options& options,
                                         std::ostream& notes);

// Writes the measures that the options ask for, each if it can.
absl::Status SaveMeasures(const Options& options,
                          const v1::AnalyzeModelRequest& request,
                          const v1::AnalyzeModelResponse& response);

}  // namespace localmass::cli

#endif  // LOCALMASS_CLIENT_CLI_FIT_H_
