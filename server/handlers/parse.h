#ifndef LOCALMASS_SERVER_HANDLERS_PARSE_H_
#define LOCALMASS_SERVER_HANDLERS_PARSE_H_

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "google/protobuf/arena.h"
#include "google/protobuf/message.h"

namespace localmass::server {

// Parses bytes that have passed ScanRequest into a message that `arena` owns.
inline absl::StatusOr<const google::protobuf::Message*> ParseScanned(
    const google::protobuf::Message& prototype, absl::string_view bytes,
    google::protobuf::Arena& arena) {
  google::protobuf::Message* message = prototype.New(&arena);
  if (!message->ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    return absl::InvalidArgumentError(
        "the request is not valid protobuf; check that its strings are UTF-8");
  }
  return message;
}

}  // namespace localmass::server

#endif  // LOCALMASS_SERVER_HANDLERS_PARSE_H_
