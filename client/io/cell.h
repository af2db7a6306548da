#ifndef LOCALMASS_CLIENT_IO_CELL_H_
#define LOCALMASS_CLIENT_IO_CELL_H_

#include <charconv>
#include <cmath>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

// What the text in a table's cell stands for.
namespace localmass::io {

// Empty, or how R, pandas, Stan or a spreadsheet writes that there is no value.
bool IsMissing(absl::string_view cell);

// Digits alone, as in a row's number.
bool IsCount(absl::string_view cell);

// The common case of ParseCell, without the cost of a status.
inline bool ParsePlainNumber(absl::string_view text, double& value) {
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  return error == std::errc() && stop == end && !std::isnan(value);
}

// A number with a decimal point or a decimal comma.
absl::StatusOr<double> ParseCell(absl::string_view cell);

// Whether the comma in a number such as "-1,234" could be grouping thousands.
bool CouldGroupThousands(absl::string_view number);

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_CELL_H_
