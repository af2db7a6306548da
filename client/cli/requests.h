#ifndef LOCALMASS_CLIENT_CLI_REQUESTS_H_
#define LOCALMASS_CLIENT_CLI_REQUESTS_H_

#include <istream>
#include <ostream>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/options.h"
#include "client/cli/progress.h"
#include "client/cli/sources.h"
#include "client/cli/stan_models.h"
#include "client/io/model/model.h"
#include "localmass/v1/batch.pb.h"

namespace localmass::cli {

struct HealthRequest {};

using Request =
    std::variant<HealthRequest, v1::ComputeBallMassRequest,
                 v1::ComputeCoordinateMassesRequest,
                 v1::EstimateMassIndexRequest, v1::ComputeReKlBoundsRequest,
                 v1::AuditCoordinatesRequest, v1::ComputeBayesFactorsRequest,
                 v1::AnalyzeModelRequest, io::TableModel, v1::RunBatchRequest>;

struct Question {
  Request request;
  Sources sources;  // Where there are any, the request has no measures.
};

// The RPCs that `call` can send.
std::vector<std::string> RpcNames();

// Reads the measures and files that the options name.
absl::StatusOr<Question> MakeQuestion(const Options& options, std::istream& in,
                                      StanModels& models, std::ostream& notes,
                                      Progress& progress);

}  // namespace localmass::cli

#endif  // LOCALMASS_CLIENT_CLI_REQUESTS_H_
