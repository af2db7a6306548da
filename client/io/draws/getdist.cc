#include "client/io/draws/getdist.h"

#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "client/io/cell.h"
#include "client/io/text.h"

namespace localmass::io {
namespace {

// Each line has a name, with a * if it is derived, and then a LaTeX label.
std::vector<std::string> ParseParamnames(absl::string_view text) {
  std::vector<std::string> columns = {"weight", "minuslogpost"};
  for (absl::string_view line : absl::StrSplit(text, absl::ByAnyChar("\r\n"))) {
    line = absl::StripAsciiWhitespace(line);
    if (line.empty() || line[0] == '#') continue;
    columns.emplace_back(
        absl::StripSuffix(line.substr(0, line.find_first_of(" \t")), "*"));
  }
  return columns;
}

}  // namespace

absl::StatusOr<std::vector<std::string>> FindGetDistColumns(
    const std::string& chain_path) {
  absl::string_view root = chain_path;
  if (!absl::ConsumeSuffix(&root, ".txt")) return std::vector<std::string>();
  std::vector<absl::string_view> roots = {root};
  if (const size_t mark = root.find_last_of("._");
      mark != root.npos && IsCount(root.substr(mark + 1))) {
    roots.push_back(root.substr(0, mark));
  }
  for (const absl::string_view each : roots) {
    const std::string path = absl::StrCat(each, ".paramnames");
    std::error_code absent;
    if (!std::filesystem::is_regular_file(path, absent)) continue;
    const absl::StatusOr<std::string> text = ReadTextFile(path);
    if (!text.ok()) return At(path, text.status());
    return ParseParamnames(*text);
  }
  return std::vector<std::string>();
}

}  // namespace localmass::io
