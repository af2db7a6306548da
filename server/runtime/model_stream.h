#ifndef LOCALMASS_SERVER_RUNTIME_MODEL_STREAM_H_
#define LOCALMASS_SERVER_RUNTIME_MODEL_STREAM_H_

#include "grpcpp/completion_queue.h"
#include "server/runtime/environment.h"

namespace localmass::server {

// Starts to accept RunWithModel on `queue`.
void AcceptModelStreams(CallEnvironment& environment,
                        grpc::ServerCompletionQueue& queue);

}  // namespace localmass::server

#endif  // LOCALMASS_SERVER_RUNTIME_MODEL_STREAM_H_
