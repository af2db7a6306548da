#ifndef LOCALMASS_CLIENT_IO_TABLE_H_
#define LOCALMASS_CLIENT_IO_TABLE_H_

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace localmass::io {

// A table of text, separated by commas, semicolons or tabs.
class Table {
 public:
  using Cells = std::vector<std::string>;
  struct Row {
    size_t line = 0;  // Where it ends in the file, from 1.
    Cells cells;
  };

  // The header is the first row that `is_header` accepts, which settles the
  // separator and passes over a title. Names are in lower case, with
  // underscores for spaces. NOT_FOUND where no row is accepted.
  static absl::StatusOr<Table> Parse(
      absl::string_view text, absl::FunctionRef<bool(const Cells&)> is_header);

  const Cells& names() const { return names_; }

  // A column of numbers, with decimal points or decimal commas.
  absl::StatusOr<std::vector<double>> Numbers(absl::string_view name) const;

 private:
  Cells names_;
  std::vector<Row> rows_;
};

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_TABLE_H_
