#ifndef LOCALMASS_CLIENT_CPP_MODEL_CALL_H_
#define LOCALMASS_CLIENT_CPP_MODEL_CALL_H_

#include <grpcpp/channel.h>

#include <memory>

#include "absl/status/statusor.h"
#include "client/cpp/model_replies.h"
#include "localmass/client.h"
#include "localmass/v1/user_model.pb.h"

namespace localmass::internal {

// Sends `request` through RunWithModel, replies to each query on this thread,
// and returns the server's last message. Where `channel` leads to replicas, a
// call whose replica is lost starts again.
absl::StatusOr<v1::RunWithModelResponse> CallWithModels(
    const std::shared_ptr<grpc::Channel>& channel, bool has_replicas,
    const v1::RunWithModelRequest& request, const RequestModels& models,
    const CallOptions& options);

}  // namespace localmass::internal

#endif  // LOCALMASS_CLIENT_CPP_MODEL_CALL_H_
