// The short form of a measure, as in "truncated(normal(0, scale=2), lower=0)".
// Its families and their parameters are read off the schema.

#ifndef LOCALMASS_CLIENT_IO_SHORT_FORM_H_
#define LOCALMASS_CLIENT_IO_SHORT_FORM_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "localmass/v1/measure.pb.h"

namespace localmass::io {

// Whether the text opens with a name and a parenthesis, or is a family's name.
bool IsShortForm(absl::string_view text);

// Values go by position, in the schema's order, and then by name. Each is a
// number, a [list], or a measure in the short form or in protobuf text. An
// error gives the character at which it lies.
absl::StatusOr<v1::Measure> ParseShortForm(absl::string_view text);

// "normal(loc, scale)" and so on, with the families that hold measures last.
std::vector<std::string> ShortFormSignatures();

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_SHORT_FORM_H_
