#ifndef LOCALMASS_CLIENT_CPP_BATCH_H_
#define LOCALMASS_CLIENT_CPP_BATCH_H_

#include <cstddef>
#include <stop_token>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "localmass/v1/batch.pb.h"

namespace localmass::internal {

using SendBatch = absl::FunctionRef<absl::StatusOr<v1::RunBatchResponse>(
    const v1::RunBatchRequest& part, const std::stop_token& stop)>;

// Sends a batch as at most `max_parts` smaller ones at once, and puts the
// results in the calls' order. A call that cannot be sent gets its error as its
// result. The first part to fail stops the others and fails the whole.
absl::StatusOr<v1::RunBatchResponse> RunInParts(
    const v1::RunBatchRequest& batch, int max_parts, size_t max_request_bytes,
    const std::stop_token& stop, SendBatch send);

}  // namespace localmass::internal

#endif  // LOCALMASS_CLIENT_CPP_BATCH_H_
