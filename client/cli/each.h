#ifndef LOCALMASS_CLIENT_CLI_EACH_H_
#define LOCALMASS_CLIENT_CLI_EACH_H_

#include "absl/status/statusor.h"
#include "client/cli/context.h"
#include "client/parts/coordinate_source.h"
#include "localmass/v1/coordinate_masses.pb.h"

namespace localmass::cli {

// Does `mass --each`, which prints and saves its answer as the parts come.
// Where `source` is null, the request holds the measure.
absl::StatusOr<Output> AnswerEach(
    const Context& context, const v1::ComputeCoordinateMassesRequest& request,
    const parts::CoordinateSource* source);

}  // namespace localmass::cli

#endif  // LOCALMASS_CLIENT_CLI_EACH_H_
