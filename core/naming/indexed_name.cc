#include "core/naming/indexed_name.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"

namespace localmass::core {
namespace {

constexpr size_t kNone = absl::string_view::npos;
// Bounds the time spent on a name that is full of brackets.
constexpr int kMostOpeningsTried = 8;

bool IsQuote(char c) { return c == '\'' || c == '"'; }

// Takes a key in quotes, within which a doubled quote stands for one.
std::optional<std::string> TakeQuotedKey(absl::string_view& text) {
  const absl::string_view quote = text.substr(0, 1);
  text.remove_prefix(1);
  std::string key;
  for (size_t end = text.find(quote); end != kNone; end = text.find(quote)) {
    absl::StrAppend(&key, text.substr(0, end));
    text.remove_prefix(end + 1);
    if (!absl::ConsumePrefix(&text, quote)) return key;
    absl::StrAppend(&key, quote);
  }
  return std::nullopt;
}

// Takes a key up to the first comma or "]" outside the key's own brackets.
std::optional<std::string> TakePlainKey(absl::string_view& text) {
  int64_t depth = 0;
  for (size_t end = 0; end < text.size(); ++end) {
    if (depth == 0 && (text[end] == ',' || text[end] == ']')) {
      const absl::string_view key =
          absl::StripTrailingAsciiWhitespace(text.substr(0, end));
      text.remove_prefix(end);
      return key.empty() ? std::nullopt : std::optional(std::string(key));
    }
    depth += (text[end] == '[') - (text[end] == ']');
  }
  return std::nullopt;
}

// Takes the keys that follow a "[", and the "]".
bool TakeKeys(absl::string_view& text, IndexedName& name) {
  do {
    text = absl::StripLeadingAsciiWhitespace(text);
    const bool quoted = !text.empty() && IsQuote(text[0]);
    std::optional<std::string> key =
        quoted ? TakeQuotedKey(text) : TakePlainKey(text);
    if (!key || name.keys.size() == kMostAxes) return false;
    name.keys.push_back(*std::move(key));
    name.quoted = name.quoted || quoted;
    text = absl::StripLeadingAsciiWhitespace(text);
  } while (absl::ConsumePrefix(&text, ","));
  return absl::ConsumePrefix(&text, "]");
}

std::optional<IndexedName> ParseBrackets(absl::string_view text) {
  size_t open = text.find('[');
  for (int tried = 0; open != kNone && tried < kMostOpeningsTried; ++tried) {
    IndexedName name{.array = text.substr(0, open)};
    absl::string_view rest = text.substr(open + 1);
    if (TakeKeys(rest, name) && rest.empty()) return name;
    open = text.find('[', open + 1);
  }
  return std::nullopt;
}

std::optional<IndexedName> ParseDots(absl::string_view text) {
  // R's make.names turns "B[1, 2]" into "B.1..2.".
  const bool from_r = absl::ConsumeSuffix(&text, ".");
  IndexedName name{.array = text, .dotted = true};
  for (size_t dot = text.rfind('.');
       dot != kNone && KeyNumber(text.substr(dot + 1)); dot = text.rfind('.')) {
    if (name.keys.size() == kMostAxes) return std::nullopt;
    name.keys.emplace_back(text.substr(dot + 1));
    name.array = text = text.substr(0, dot);
    if (from_r) absl::ConsumeSuffix(&text, ".");
  }
  if (name.keys.empty()) return std::nullopt;
  std::reverse(name.keys.begin(), name.keys.end());
  return name;
}

bool ParsesBackPlain(const std::string& key) {
  const std::string closed = key + "]";
  absl::string_view rest = closed;
  return !key.empty() && !IsQuote(key[0]) && !absl::ascii_isspace(key[0]) &&
         TakePlainKey(rest) == key;
}

}  // namespace

std::optional<std::vector<int64_t>> IndexedName::Numbers() const {
  std::vector<int64_t> numbers;
  for (const std::string& key : keys) {
    const std::optional<int64_t> number = KeyNumber(key);
    if (!number) return std::nullopt;
    numbers.push_back(*number);
  }
  return numbers;
}

std::optional<IndexedName> ParseIndexedName(absl::string_view text) {
  return absl::EndsWith(text, "]") ? ParseBrackets(text) : ParseDots(text);
}

std::string FormatIndexedName(absl::string_view array,
                              absl::Span<const std::string> keys,
                              bool quote_numbers) {
  const auto append = [&](std::string* text, const std::string& key) {
    if (ParsesBackPlain(key) && !(quote_numbers && KeyNumber(key))) {
      text->append(key);
    } else {
      absl::StrAppend(text, "'", absl::StrReplaceAll(key, {{"'", "''"}}), "'");
    }
  };
  return absl::StrCat(array, "[", absl::StrJoin(keys, ",", append), "]");
}

std::optional<int64_t> KeyNumber(absl::string_view key) {
  int32_t number = 0;
  if (!absl::c_all_of(key, absl::ascii_isdigit) ||
      !absl::SimpleAtoi(key, &number)) {
    return std::nullopt;
  }
  return number;
}

std::vector<absl::string_view> SplitNames(absl::string_view list) {
  std::vector<absl::string_view> names;
  absl::string_view rest = list;
  while (true) {
    const size_t mark = rest.find_first_of(",[");
    if (mark == kNone) break;
    const bool ends_name = rest[mark] == ',';
    rest.remove_prefix(mark + 1);
    if (ends_name) {
      names.push_back(absl::StripAsciiWhitespace(
          list.substr(0, list.size() - rest.size() - 1)));
      list = rest;
    } else if (IndexedName ignored; !TakeKeys(rest, ignored)) {
      rest = absl::ClippedSubstr(rest, rest.find(']'));
    }
  }
  names.push_back(absl::StripAsciiWhitespace(list));
  return names;
}

std::vector<int64_t> IndicesAt(absl::Span<const int64_t> shape,
                               int64_t offset) {
  std::vector<int64_t> indices(shape.size());
  for (size_t axis = indices.size(); axis-- > 0;) {
    indices[axis] = offset % shape[axis];
    offset /= shape[axis];
  }
  return indices;
}

std::string NameAt(const Variable& variable, int64_t offset) {
  if (variable.shape.empty()) return variable.name;
  return absl::StrCat(variable.name, "[",
                      absl::StrJoin(IndicesAt(variable.shape, offset), ","),
                      "]");
}

std::string LabelAt(const Variable& variable, int64_t offset) {
  return variable.labels.empty() ? NameAt(variable, offset)
                                 : variable.labels[offset];
}

std::string LabelOf(const Variable& variable) {
  return variable.shape.empty() ? LabelAt(variable, 0) : variable.name;
}

}  // namespace localmass::core
