#include "client/io/model/levels.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "client/io/cell.h"
#include "client/io/text.h"

namespace localmass::io {
namespace {

enum class Form {
  kWord,      // "B2"
  kLevel,     // "1st", "25-34", "<1l", "65+"
  kWithUnit,  // "5mg"
  kQuantity,  // "$5", "12%", "1 200", a date or a time
};

Form FormOf(absl::string_view cell) {
  const size_t start =
      std::find_if(cell.begin(), cell.end(), absl::ascii_isalnum) -
      cell.begin();
  if (start == cell.size() || !absl::ascii_isdigit(cell[start])) {
    return Form::kWord;
  }
  const absl::string_view rest = cell.substr(start);
  const size_t end =
      std::find_if(rest.begin(), rest.end(), absl::ascii_isalpha) -
      rest.begin();
  const absl::string_view digits = rest.substr(0, end);
  const std::string unit = absl::AsciiStrToLower(rest.substr(end));
  const auto has = [&](absl::string_view text) {
    return absl::StrContains(cell, text);
  };
  if (absl::c_count(rest, '-') > 1 || absl::c_count(rest, '/') > 1 ||
      has(":")) {
    return Form::kQuantity;
  }
  const bool is_month = digits.size() == 7 && digits[4] == '-';
  const bool is_range = (absl::StrContains(digits, '-') && !is_month) ||
                        has("\u2013") || has(" to ") || has("<") || has(">") ||
                        has("\u2264") || has("\u2265") ||
                        absl::StrContains(digits, '+') || has("]");
  constexpr absl::string_view kOrdinals[] = {"st", "nd", "rd", "th"};
  if (is_range || absl::c_linear_search(kOrdinals, unit.substr(0, 2))) {
    return Form::kLevel;
  }
  return unit.empty() ? Form::kQuantity : Form::kWithUnit;
}

}  // namespace

bool AreMeasurements(const LevelCounts& cells) {
  // More levels than this with a unit are likelier values that were measured.
  constexpr size_t kMostDoses = 8;
  std::map<Form, size_t> levels;
  size_t rows = 0;
  for (const auto& [cell, count] : cells) {
    ++levels[FormOf(cell)];
    rows += count;
  }
  const size_t quantities = levels[Form::kQuantity];
  const size_t with_unit = levels[Form::kWithUnit];
  // A few values below a limit of detection, "<5%", make no levels of the rest.
  const bool few_that_repeat =
      quantities + with_unit <= kMostDoses && rows >= 2 * cells.size();
  if (levels[Form::kLevel] > 0) {
    return quantities + with_unit > levels[Form::kLevel] && !few_that_repeat;
  }
  return quantities > 0 || (with_unit > 0 && !few_that_repeat);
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
