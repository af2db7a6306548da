#ifndef LOCALMASS_CLIENT_CPP_CALL_CONTEXT_H_
#define LOCALMASS_CLIENT_CPP_CALL_CONTEXT_H_

#include <grpcpp/client_context.h>

#include <stop_token>

#include "absl/status/status.h"
#include "absl/time/time.h"

namespace localmass::internal {

// gRPC's context for one call, which a timeout or a stop token ends.
class CallContext {
 public:
  CallContext(absl::Duration timeout, const std::stop_token& stop);

  grpc::ClientContext* get() { return &context_; }

  // How the call ended, with the details that the server sent as payloads.
  absl::Status StatusOf(const grpc::Status& status) const;

 private:
  struct Cancel {
    void operator()() const { context->TryCancel(); }
    grpc::ClientContext* context;
  };

  grpc::ClientContext context_;
  std::stop_callback<Cancel> cancel_;
};

}  // namespace localmass::internal

#endif  // LOCALMASS_CLIENT_CPP_CALL_CONTEXT_H_
