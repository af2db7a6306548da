#include "client/io/model/levels.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "client/io/cell.h"
#include "client/io/text.h"

namespace localmass::io {

bool LooksLikeANumber(absl::string_view cell) {
  const auto* first =
      std::find_if(cell.begin(), cell.end(), absl::ascii_isalnum);
  return first != cell.end() && absl::ascii_isdigit(*first);
}

bool IsMissingLevel(absl::string_view cell) {
  return IsMissing(cell) && !absl::EqualsIgnoreCase(cell, "None");
}

absl::StatusOr<std::vector<std::string>> OrderLevels(const LevelCounts& cells,
                                                     bool as_written) {
  if (cells.size() > kMaxParameters) {
    return absl::InvalidArgumentError(absl::StrCat(
        "it has ", cells.size(), " levels, and a model has at most ",
        kMaxParameters, " parameters; choose others with --predictors"));
  }
  std::set<std::tuple<double, std::string, absl::string_view>> in_order;
  for (const auto& [cell, count] : cells) {
    absl::Status status = CheckUtf8(cell);
    if (!status.ok()) return status;
    in_order.emplace(ParseCell(cell).value_or(INFINITY),
                     absl::AsciiStrToLower(cell), cell);
  }
  std::vector<std::string> levels;
  for (const auto& [number, word, cell] : in_order) {
    if (!as_written && !levels.empty() &&
        absl::EqualsIgnoreCase(levels.back(), cell)) {
      return absl::InvalidArgumentError(absl::StrCat(
          Quoted(levels.back()), " and ", Quoted(cell),
          " differ only in case; spell them alike, or list the column in "
          "--categorical if they are two levels"));
    }
    levels.emplace_back(cell);
  }
  return levels;
}

std::vector<std::string> LoneLevels(const LevelCounts& cells) {
  std::vector<std::string> lone;
  for (const auto& [cell, count] : cells) {
    if (count == 1) lone.push_back(Quoted(cell));
  }
  if (lone.size() == cells.size()) lone.clear();
  return lone;
}

absl::StatusOr<std::string> DescribeTwoLevels(const Coding& coding) {
  if (coding.levels.size() != 2) {
    return absl::InvalidArgumentError(
        absl::StrCat("column ", coding.column,
                     " needs two levels to stand as 0 and 1, but has ",
                     coding.levels.size(), ": ", Listed(coding.levels)));
  }
  return absl::StrCat(coding.column, " is 1 for ", coding.levels[1],
                      " and 0 for ", coding.levels[0]);
}

}  // namespace localmass::io
