#include "client/io/draws/table_parts.h"

#include <string>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"

namespace localmass::io {

std::vector<TablePart> SplitJoinedFiles(const Table& table) {
  const std::vector<CsvRows::Comment> comments = table.Comments();
  const bool has_opening =
      !comments.empty() && comments[0].rows_before == 0 &&
      absl::c_any_of(comments[0].text, absl::ascii_isalpha);
  std::vector<TablePart> parts(1);
  bool awaits_header = false;
  auto comment = comments.begin();
  for (size_t row = 0; row <= table.rows(); ++row) {
    for (; comment != comments.end() && comment->rows_before == row;
         ++comment) {
      if (has_opening && row > 0 && row < table.rows() && !awaits_header &&
          comment->text == comments[0].text) {
        parts.push_back({row});
        awaits_header = true;
      }
      parts.back().comments.push_back({parts.back().rows, comment->text});
    }
    if (row == table.rows()) break;
    if (table.RepeatsHeader(row)) {
      if (!awaits_header) parts.emplace_back();
      parts.back().first_row = row + 1;
    } else {
      ++parts.back().rows;
    }
    awaits_header = false;
  }
  return parts;
}

}  // namespace localmass::io
