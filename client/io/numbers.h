#ifndef LOCALMASS_CLIENT_IO_NUMBERS_H_
#define LOCALMASS_CLIENT_IO_NUMBERS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace localmass::io {

// A decimal number or "inf". One that a double would turn into 0 or infinity is
// refused, and so is NaN.
absl::StatusOr<double> ParseNumber(absl::string_view text);

// "0,-0.5"
absl::StatusOr<std::vector<double>> ParseNumbers(absl::string_view text);

// A list of numbers, or "FIRST:LAST:COUNT" for geometric radii.
absl::StatusOr<std::vector<double>> ParseRadii(absl::string_view text);

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_NUMBERS_H_
