#ifndef LOCALMASS_SERVER_HANDLERS_OPERATIONS_H_
#define LOCALMASS_SERVER_HANDLERS_OPERATIONS_H_

#include <string>

#include "absl/status/statusor.h"
#include "google/protobuf/message.h"
#include "server/admission/cost.h"
#include "server/admission/limits.h"
#include "server/convert/model_caller.h"

namespace localmass::server {

// How one type of request is served, alone or as an item of a batch.
struct CallOperation {
  const google::protobuf::Message* prototype;  // Of the request.
  int result_field;  // Its response's number in a batch's Result.
  absl::StatusOr<Cost> (*estimate)(const google::protobuf::Message& request,
                                   const Limits& limits);
  // The serialised response, which holds no NaN.
  absl::StatusOr<std::string> (*answer)(
      const google::protobuf::Message& request, const RequestContext& context);
};

// Null for a type that is not an operation's request.
const CallOperation* FindOperation(
    const google::protobuf::Descriptor& request_type);

}  // namespace localmass::server

#endif  // LOCALMASS_SERVER_HANDLERS_OPERATIONS_H_
