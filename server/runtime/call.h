#ifndef LOCALMASS_SERVER_RUNTIME_CALL_H_
#define LOCALMASS_SERVER_RUNTIME_CALL_H_

#include "grpcpp/completion_queue.h"
#include "server/runtime/environment.h"

namespace localmass::server {

// Starts to accept calls of every method on `queue`.
void AcceptCalls(CallEnvironment& environment,
                 grpc::ServerCompletionQueue& queue);

// Moves the calls on `queue` along, until it is shut down. Only one thread may
// serve a queue. It passes all parsing and computing on to other threads.
void ServeCalls(grpc::ServerCompletionQueue& queue);

}  // namespace localmass::server

#endif  // LOCALMASS_SERVER_RUNTIME_CALL_H_
