#ifndef SERVER_CONVERT_MODEL_H_
#define SERVER_CONVERT_MODEL_H_

#include "absl/status/statusor.h"
#include "localmass/core/model.h"
#include "localmass/v1/model.pb.h"
#include "server/convert/model_caller.h"

namespace localmass::server {

// Converts the request, and has the core answer it. An error starts with the
// whole path of the field at fault.
absl::StatusOr<core::ModelAnalysis> Analyze(
    const v1::AnalyzeModelRequest& request, const RequestContext& context);

void ToProto(const core::ModelAnalysis& from, v1::AnalyzeModelResponse& to);

}  // namespace localmass::server

#endif  // SERVER_CONVERT_MODEL_H_
