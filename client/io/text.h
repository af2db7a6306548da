#ifndef LOCALMASS_CLIENT_IO_TEXT_H_
#define LOCALMASS_CLIENT_IO_TEXT_H_

#include <istream>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"

namespace localmass::io {

// All of a stream or a file of UTF-8 text, less its byte-order mark.
absl::StatusOr<std::string> ReadText(std::istream& stream);
absl::StatusOr<std::string> ReadTextFile(const std::string& path);

// For a name from a file, which protobuf would refuse with no word of why.
absl::Status CheckUtf8(absl::string_view name);

// A user's text for a message: quoted, escaped and cut short.
std::string Quoted(absl::string_view text);

// "mu, tau, theta", cut short if there are many.
std::string Listed(absl::Span<const std::string> names);

// `status` with lines of code for the user to run. They go beside its message,
// because a message is printed as one line.
absl::Status WithLinesToRun(absl::Status status,
                            absl::Span<const std::string> lines);
std::vector<std::string> LinesToRun(const absl::Status& status);

// `status` with the place that it concerns, such as a file, put in front.
absl::Status At(absl::string_view place, const absl::Status& status);

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_TEXT_H_
