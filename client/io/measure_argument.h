#ifndef LOCALMASS_CLIENT_IO_MEASURE_ARGUMENT_H_
#define LOCALMASS_CLIENT_IO_MEASURE_ARGUMENT_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "localmass/v1/measure.pb.h"

namespace localmass::io {

// A measure written out: in the short form, such as "normal(0, 2)", or in
// protobuf text, such as "normal {scale: 2}".
absl::StatusOr<v1::Measure> ParseMeasure(absl::string_view text);

// A measure as a command line names it: written out, or a file.
absl::StatusOr<v1::Measure> ReadMeasure(const std::string& argument);

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_MEASURE_ARGUMENT_H_
