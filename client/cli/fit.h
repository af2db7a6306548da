#ifndef LOCALMASS_CLIENT_CLI_FIT_H_
#define LOCALMASS_CLIENT_CLI_FIT_H_

// What `fit` does before and after its call.

#include <ostream>

#include "absl/status/statusor.h"
#include "client/cli/options.h"
#include "client/cli/progress.h"
#include "client/cli/stan_models.h"
#include "client/io/model/model.h"

namespace localmass::cli {

// What the reader has to say of the tables goes to `notes`, and a Stan program
// to `models`.
absl::StatusOr<io::TableModel> LoadModel(const Options& options,
                                         StanModels& models,
                                         std::ostream& notes,
                                         Progress& progress);

// The service's refusal, with the user's flags in place of the request's
// fields.
absl::Status InTermsOfFlags(const absl::Status& refusal,
                            const v1::AnalyzeModelRequest& request);

// Writes the measures that the options ask for, each if it can.
absl::Status SaveMeasures(const Options& options,
                          const v1::AnalyzeModelRequest& request,
                          const v1::AnalyzeModelResponse& response);

}  // namespace localmass::cli

#endif  // LOCALMASS_CLIENT_CLI_FIT_H_
