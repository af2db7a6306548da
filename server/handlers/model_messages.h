// The queries and replies of RunWithModel, as bytes.
#ifndef LOCALMASS_SERVER_HANDLERS_MODEL_MESSAGES_H_
#define LOCALMASS_SERVER_HANDLERS_MODEL_MESSAGES_H_

#include <cstddef>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "server/admission/limits.h"
#include "server/convert/model_caller.h"

namespace localmass::server {

// The RunWithModelResponse that asks about a block.
std::string QueryBytes(const ModelBlock& block);

// Refuses a message that is too long to be the block's reply.
absl::Status CheckReplySize(size_t bytes, const ModelBlock& block);

// Fills the block's outputs from a RunWithModelRequest that has passed
// CheckReplySize. Anything but a reply of their shape is refused.
absl::Status ReadReply(absl::string_view bytes, const ModelBlock& block,
                       const Limits& limits);

}  // namespace localmass::server

#endif  // LOCALMASS_SERVER_HANDLERS_MODEL_MESSAGES_H_
