// Looks through serialised messages without building them. The schema drives
// the walk, so a new field needs no change here.
#ifndef LOCALMASS_SERVER_ADMISSION_WIRE_SCAN_H_
#define LOCALMASS_SERVER_ADMISSION_WIRE_SCAN_H_

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "google/protobuf/descriptor.h"
#include "server/admission/limits.h"

namespace localmass::server {

// Bounds the memory that parsing `bytes` onto an arena will take, which can be
// fifty times their size. Refuses malformed bytes, measures nested too deeply
// and what cannot fit in memory with INVALID_ARGUMENT, and an unknown field or
// enum value with UNIMPLEMENTED. Paths in a batch's Call start at its request.
absl::StatusOr<int64_t> ScanRequest(const google::protobuf::Descriptor& type,
                                    absl::string_view bytes,
                                    const Limits& limits);

// Visits the bytes of each Call in a RunBatchRequest, up to the first error.
absl::Status ForEachCall(
    absl::string_view batch,
    absl::FunctionRef<absl::Status(absl::string_view)> visit);

struct ChosenField {
  const google::protobuf::FieldDescriptor* field = nullptr;
  absl::string_view contents;
};

// Opens a message that is one choice among other messages, as a Call is. It
// refuses one with no field or with several.
absl::StatusOr<ChosenField> ReadChoice(const google::protobuf::Descriptor& type,
                                       absl::string_view bytes);

// INTERNAL, with the field's path, if any number in the message is NaN.
absl::Status CheckNoNan(const google::protobuf::Descriptor& type,
                        absl::string_view bytes);

}  // namespace localmass::server

#endif  // LOCALMASS_SERVER_ADMISSION_WIRE_SCAN_H_
