#include "client/io/draws/select.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "client/io/cell.h"
#include "client/io/text.h"

namespace localmass::io {
namespace {

// Splits at the commas that are outside brackets.
std::vector<absl::string_view> SplitNames(absl::string_view list) {
  std::vector<absl::string_view> names;
  size_t start = 0;
  bool in_brackets = false;
  for (size_t i = 0; i <= list.size(); ++i) {
    if (i == list.size() || (list[i] == ',' && !in_brackets)) {
      names.push_back(
          absl::StripAsciiWhitespace(list.substr(start, i - start)));
      start = i + 1;
    } else if (list[i] == '[' || list[i] == ']') {
      in_brackets = list[i] == '[';
    }
  }
  return names;
}

std::optional<size_t> Find(absl::Span<const Variable> variables,
                           absl::string_view name) {
  for (size_t i = 0; i < variables.size(); ++i) {
    if (variables[i].name == name) return i;
  }
  return std::nullopt;
}

absl::StatusOr<Pick> PickElement(const Variable& variable, size_t source,
                                 const IndexedName& name) {
  const int first = name.brackets ? 0 : 1;
  if (absl::Status size = CheckSize(variable.name, Product(variable.shape));
      !size.ok()) {
    return size;
  }
  bool inside = name.index.size() == variable.shape.size();
  int64_t offset = 0;
  for (size_t axis = 0; inside && axis < name.index.size(); ++axis) {
    const int64_t index = name.index[axis] - first;
    inside = index >= 0 && index < variable.shape[axis];
    if (inside) offset = offset * variable.shape[axis] + index;
  }
  if (!inside) {
    return absl::InvalidArgumentError(absl::StrCat(
        "there is no such element in the shape ", ShapeText(variable.shape),
        "; indices count from 0 in brackets, and from 1 after dots"));
  }
  return Pick{{ElementName(variable, offset)}, source, offset, name.brackets};
}

absl::Status AddPicks(absl::Span<const Variable> variables,
                      absl::string_view name, std::vector<Pick>& picks) {
  if (const std::optional<size_t> source = Find(variables, name)) {
    picks.push_back({variables[*source], *source});
    return absl::OkStatus();
  }
  if (const std::optional<IndexedName> element = SplitIndex(name)) {
    if (const std::optional<size_t> source = Find(variables, element->base)) {
      absl::StatusOr<Pick> pick =
          PickElement(variables[*source], *source, *element);
      if (!pick.ok()) return pick.status();
      picks.push_back(*std::move(pick));
      return absl::OkStatus();
    }
  }
  const size_t before = picks.size();
  for (size_t i = 0; i < variables.size(); ++i) {
    if (!absl::EndsWith(variables[i].name, "__") &&
        MatchStars(name, variables[i].name)) {
      picks.push_back({variables[i], i});
    }
  }
  if (picks.size() > before) return absl::OkStatus();
  return absl::InvalidArgumentError(
      Find(variables, "")
          ? "the file names no variables; pick columns as in [0],[3]"
          : "there is no such variable among " + NameList(variables));
}

absl::Status CheckDisjoint(absl::Span<const Pick> picks) {
  std::multimap<std::pair<size_t, int64_t>, const Pick*> in_order;
  for (const Pick& pick : picks) {
    in_order.insert({{pick.source, pick.offset}, &pick});
  }
  const Pick* last = nullptr;
  for (const auto& [place, pick] : in_order) {
    if (last != nullptr && last->source == pick->source &&
        last->offset + Product(last->variable.shape) > pick->offset) {
      return absl::InvalidArgumentError(
          absl::StrCat("--select takes ", pick->variable.name, " twice"));
    }
    last = pick;
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<Pick>> Select(absl::Span<const Variable> variables,
                                         absl::string_view select) {
  std::vector<Pick> picks;
  // One unnamed coordinate can stand for a name that the other measure has.
  const bool nothing_to_choose = variables.size() == 1 &&
                                 variables[0].name.empty() &&
                                 Product(variables[0].shape) == 1;
  if (select.empty() || nothing_to_choose) {
    for (size_t i = 0; i < variables.size(); ++i) {
      if (absl::EndsWith(variables[i].name, "__")) continue;
      picks.push_back({variables[i], i});
    }
  } else {
    for (const absl::string_view name : SplitNames(select)) {
      const absl::Status status = AddPicks(variables, name, picks);
      if (!status.ok()) return At("--select " + Quoted(name), status);
    }
    absl::Status status = CheckDisjoint(picks);
    if (!status.ok()) return status;
  }
  std::erase_if(picks, [](const Pick& pick) {
    return Product(pick.variable.shape) == 0;
  });
  if (picks.empty()) {
    return absl::InvalidArgumentError("it holds no values of a parameter");
  }
  return picks;
}

int64_t Dimension(absl::Span<const Pick> picks) {
  int64_t dimension = 0;
  for (const Pick& pick : picks) {
    dimension = Product({dimension + Product(pick.variable.shape)});
  }
  return dimension;
}

std::optional<IndexedName> SplitIndex(absl::string_view name) {
  IndexedName split;
  std::vector<absl::string_view> indices;
  split.brackets = absl::ConsumeSuffix(&name, "]");
  if (split.brackets) {
    const size_t open = name.rfind('[');
    if (open == name.npos) return std::nullopt;
    indices = absl::StrSplit(name.substr(open + 1), ',');
    name = name.substr(0, open);
  } else {
    for (size_t dot = name.rfind('.');
         dot != name.npos && IsCount(name.substr(dot + 1));
         dot = name.rfind('.')) {
      indices.push_back(name.substr(dot + 1));
      name = name.substr(0, dot);
    }
    std::reverse(indices.begin(), indices.end());
  }
  if (indices.empty()) return std::nullopt;
  for (const absl::string_view text : indices) {
    int32_t index = 0;
    if (!absl::SimpleAtoi(text, &index) || index < 0) return std::nullopt;
    split.index.push_back(index);
  }
  split.base = name;
  return split;
}

std::optional<std::vector<std::string>> MatchStars(absl::string_view pattern,
                                                   absl::string_view name) {
  const std::vector<absl::string_view> pieces = absl::StrSplit(pattern, '*');
  std::vector<std::string> parts;
  if (pieces.size() == 1) {
    return name == pattern ? std::optional(parts) : std::nullopt;
  }
  if (!absl::ConsumePrefix(&name, pieces.front()) ||
      !absl::ConsumeSuffix(&name, pieces.back())) {
    return std::nullopt;
  }
  for (size_t i = 1; i + 1 < pieces.size(); ++i) {
    const size_t found = name.find(pieces[i]);
    if (found == name.npos) return std::nullopt;
    parts.emplace_back(name.substr(0, found));
    name.remove_prefix(found + pieces[i].size());
  }
  parts.emplace_back(name);
  return parts;
}

}  // namespace localmass::io
