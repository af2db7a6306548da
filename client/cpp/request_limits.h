#ifndef LOCALMASS_CLIENT_CPP_REQUEST_LIMITS_H_
#define LOCALMASS_CLIENT_CPP_REQUEST_LIMITS_H_

#include <google/protobuf/message.h>

#include <cstddef>

#include "absl/status/statusor.h"

namespace localmass::internal {

// The size of a request on the wire, or INVALID_ARGUMENT where it is too deep
// or too large to arrive. The transport's own errors would not say which.
absl::StatusOr<size_t> CheckedSize(const google::protobuf::Message& request,
                                   size_t max_bytes);

}  // namespace localmass::internal

#endif  // LOCALMASS_CLIENT_CPP_REQUEST_LIMITS_H_
