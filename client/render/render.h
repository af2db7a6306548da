#ifndef LOCALMASS_CLIENT_RENDER_RENDER_H_
#define LOCALMASS_CLIENT_RENDER_RENDER_H_

#include <google/protobuf/io/zero_copy_stream.h>

#include <string>

#include "absl/status/statusor.h"

namespace localmass::render {

enum class Medium { kTable, kPage };

// Reports an answer as the command does. The input holds these messages, each
// after its length as a varint:
//
// 1. A google.protobuf.Struct with the texts "measure", "approximation" and
//    "options", the list "notes", and for a fit the list "description", whose
//    entries are lists of texts.
// 2. The Call. It needs only the fields that a report reads.
// 3. Its Result. Coordinate masses may be cut into several, between balls.
// After
//    an index may come ball masses, which its page plots.
absl::StatusOr<std::string> Render(
    Medium medium, google::protobuf::io::ZeroCopyInputStream& input);

}  // namespace localmass::render

#endif  // LOCALMASS_CLIENT_RENDER_RENDER_H_
