#ifndef LOCALMASS_CLIENT_IO_MESSAGE_FILE_H_
#define LOCALMASS_CLIENT_IO_MESSAGE_FILE_H_

#include <google/protobuf/message.h>

#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace localmass::io {

// Reads protobuf's text format; an error gives the line and column.
absl::Status ParseProtoText(absl::string_view text,
                            google::protobuf::Message& message);

// Whether the name ends in .json or .txtpb.
bool IsMessageFile(absl::string_view path);

// Reads a .txtpb file as protobuf text, and any other as proto JSON.
absl::Status ReadMessageFile(const std::string& path,
                             google::protobuf::Message& message);

// Writes what ReadMessageFile reads back exactly.
absl::Status WriteMessageFile(const std::string& path,
                              const google::protobuf::Message& message);

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_MESSAGE_FILE_H_
