#ifndef LOCALMASS_CLIENT_IO_CELL_H_
#define LOCALMASS_CLIENT_IO_CELL_H_

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

// What the text in a table's cell stands for.
namespace localmass::io {

// Empty, or how R, pandas, Stan or a spreadsheet writes that there is no value.
bool IsMissing(absl::string_view cell);

// Digits alone, as in a row's number.
bool IsCount(absl::string_view cell);

// A number with a decimal point or a decimal comma.
absl::StatusOr<double> ParseCell(absl::string_view cell);

// Whether the comma in a number such as "-1,234" could be grouping thousands.
bool CouldGroupThousands(absl::string_view number);

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_CELL_H_
