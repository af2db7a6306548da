#ifndef LOCALMASS_CLIENT_IO_JSON_H_
#define LOCALMASS_CLIENT_IO_JSON_H_

#include <google/protobuf/message.h>

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace localmass::io {

// Reads proto JSON. Refuses a repeated key and a null in a list, which protobuf
// alone would merge and skip, moving the values that follow.
absl::Status ParseJson(absl::string_view text,
                       google::protobuf::Message& message);

// Proto JSON, laid out for reading.
absl::StatusOr<std::string> PrintJson(const google::protobuf::Message& message);

// Writes "center": 0 into each finding of an audit's JSON that has none. Proto
// JSON leaves out a 0, but here it is the place of a spike or a hole.
std::string WithEveryCenter(const std::string& audit_json);

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_JSON_H_
