#include "client/report/layout.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace localmass::report {

std::string Aligned(const std::vector<Row>& rows) {
  std::vector<size_t> widths;
  for (const Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()), 1);
    for (size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string cell = row[i].empty() ? "-" : row[i];
      text.append(widths[i] - cell.size() + (i == 0 ? 0 : 2), ' ');
      text += cell;
    }
    text += '\n';
  }
  return text;
}

std::string CommaSeparated(const std::vector<Row>& rows) {
  std::string text;
  for (const Row& row : rows)
    absl::StrAppend(&text, absl::StrJoin(row, ","), "\n");
  return text;
}

std::string WarningLines(
    const google::protobuf::RepeatedPtrField<v1::Warning>& warnings) {
  std::string text;
  for (const v1::Warning& warning : warnings) {
    absl::StrAppend(&text, "Warning ", warning.code(), ": ", warning.message(),
                    "\n");
  }
  return text;
}

std::string Sentence(std::string text) {
  if (!text.empty()) text[0] = absl::ascii_toupper(text[0]);
  return text + (absl::EndsWith(text, ".") ? "\n" : ".\n");
}

std::string EnumWord(const std::string& name) {
  return absl::AsciiStrToLower(name.substr(name.find('_') + 1));
}

}  // namespace localmass::report
