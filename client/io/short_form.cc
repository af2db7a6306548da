#include "client/io/short_form.h"

#include <google/protobuf/descriptor.h>

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "client/io/message_file.h"
#include "client/io/numbers.h"
#include "client/io/text.h"
#include "core/exec/status_macros.h"

namespace localmass::io {
namespace {

using ::google::protobuf::FieldDescriptor;
using ::google::protobuf::Message;

// Guards this program's stack; the server has its own limit.
constexpr int kMostNestedMeasures = 32;

bool HoldsMeasures(const FieldDescriptor* field) {
  return field->message_type() == v1::Measure::descriptor();
}

// A kind such as `independent` is itself a measure, and so its own parameter.
std::vector<const FieldDescriptor*> ParametersOf(const FieldDescriptor* kind) {
  if (HoldsMeasures(kind)) return {kind};
  std::vector<const FieldDescriptor*> fields(
      kind->message_type()->field_count());
  for (int i = 0; i < std::ssize(fields); ++i)
    fields[i] = kind->message_type()->field(i);
  return fields;
}

std::string ParameterName(const FieldDescriptor* field) {
  return field->containing_type() == v1::Measure::descriptor()
             ? "measure"
             : std::string(field->name());
}

bool HasShortForm(const FieldDescriptor* kind) {
  // A contrast needs draws or a model, which only files give.
  if (kind == nullptr || kind->containing_oneof() == nullptr ||
      kind->number() == v1::Measure::kContrastFieldNumber) {
    return false;
  }
  return absl::c_all_of(ParametersOf(kind), [](const FieldDescriptor* field) {
    return field->type() == FieldDescriptor::TYPE_DOUBLE ||
           HoldsMeasures(field);
  });
}

std::vector<const FieldDescriptor*> ShortFormKinds() {
  std::vector<const FieldDescriptor*> kinds;
  for (int i = 0; i < v1::Measure::descriptor()->field_count(); ++i) {
    const FieldDescriptor* kind = v1::Measure::descriptor()->field(i);
    if (HasShortForm(kind)) kinds.push_back(kind);
  }
  absl::c_stable_partition(kinds, [](const FieldDescriptor* kind) {
    return absl::c_none_of(ParametersOf(kind), HoldsMeasures);
  });
  return kinds;
}

const FieldDescriptor* KindNamed(absl::string_view name) {
  return v1::Measure::descriptor()->FindFieldByName(
      absl::AsciiStrToLower(name));
}

// "normal(loc, scale)"
std::string Signature(const FieldDescriptor* kind) {
  std::vector<std::string> names;
  for (const FieldDescriptor* field : ParametersOf(kind)) {
    names.push_back(
        ParameterName(field) +
        (HoldsMeasures(field) && field->is_repeated() ? "..." : ""));
  }
  return absl::StrCat(kind->name(), "(", absl::StrJoin(names, ", "), ")");
}

// Levenshtein's distance.
size_t EditDistance(absl::string_view from, absl::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : from) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const size_t replaced = diagonal + (c == to[j - 1] ? 0 : 1);
      diagonal = std::exchange(
          row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

// The family that `name` misspells or abbreviates, or null.
const FieldDescriptor* NearestKind(absl::string_view name) {
  const auto letters = [](absl::string_view text) {
    return absl::AsciiStrToLower(
        absl::StrReplaceAll(text, {{"_", ""}, {"-", ""}, {".", ""}}));
  };
  const std::string typed = letters(name);
  const FieldDescriptor* nearest = nullptr;
  size_t least = std::string::npos;
  for (const FieldDescriptor* kind : ShortFormKinds()) {
    const std::string known = letters(kind->name());
    const size_t distance = EditDistance(typed, known);
    const bool abbreviates =
        typed.size() >= 3 && typed.size() + distance == known.size();
    const bool misspells = distance <= std::min<size_t>(2, typed.size() / 3);
    if ((abbreviates || misspells) && distance < least) {
      nearest = kind;
      least = distance;
    }
  }
  return nearest;
}

std::string UnknownFamily(absl::string_view name) {
  if (const FieldDescriptor* kind = KindNamed(name);
      kind != nullptr && kind->containing_oneof() != nullptr) {
    return absl::StrCat(
        kind->name(), " has no short form; write it as protobuf text",
        kind->number() == v1::Measure::kGaussianFieldNumber
            ? ", or use normal(loc, scale) for independent coordinates"
            : "");
  }
  if (const FieldDescriptor* nearest = NearestKind(name)) {
    return absl::StrCat(Quoted(name), " is not a family; did you mean ",
                        Signature(nearest), "?");
  }
  return absl::StrCat(
      Quoted(name), " is not one of ",
      absl::StrJoin(ShortFormKinds(), ", ",
                    [](std::string* text, const FieldDescriptor* kind) {
                      absl::StrAppend(text, kind->name());
                    }));
}

// With - and ., so that "log-normal" is read as one misspelt name.
absl::string_view LeadingName(absl::string_view text) {
  if (text.empty() || !absl::ascii_isalpha(text[0])) return {};
  const auto end = absl::c_find_if(text, [](char c) {
    return !absl::ascii_isalnum(c) && !absl::StrContains("_-.", c);
  });
  return text.substr(0, end - text.begin());
}

// The character after the name that opens the text, or 0 if there is none.
char AfterName(absl::string_view text) {
  const absl::string_view name = LeadingName(text);
  text = absl::StripLeadingAsciiWhitespace(text.substr(name.size()));
  return name.empty() || text.empty() ? '\0' : text[0];
}

// The length of the protobuf text that opens `text`. It ends at a comma or a
// closing bracket that lies outside its own brackets, strings and comments.
size_t ProtoTextLength(absl::string_view text) {
  size_t open_brackets = 0;
  char closes_string = '\0';  // Or a comment.
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (closes_string != '\0') {
      if (c == '\\' && closes_string != '\n') ++i;
      if (c == closes_string) closes_string = '\0';
    } else if (absl::StrContains("\"'#", c)) {
      closes_string = c == '#' ? '\n' : c;
    } else if (absl::StrContains("{[", c)) {
      ++open_brackets;
    } else if (c == ')' || (open_brackets == 0 && (c == ',' || c == ']'))) {
      return i;
    } else if (absl::StrContains("}]", c) && open_brackets > 0) {
      --open_brackets;
    }
  }
  return text.size();
}

class ShortFormParser {
 public:
  explicit ShortFormParser(absl::string_view text) : text_(text) { Skip(0); }

  absl::StatusOr<v1::Measure> Parse() {
    v1::Measure measure;
    LOCALMASS_RETURN_IF_ERROR(ReadFamily(measure, /*depth=*/1));
    if (rest_.empty()) return measure;
    return Error(Quoted(rest_) + " follows the end of the measure");
  }

 private:
  // One family's parentheses, while their values are read.
  struct Call {
    const FieldDescriptor* kind;
    Message* family;
    std::vector<const FieldDescriptor*> parameters = ParametersOf(kind);
    size_t positions_used = 0;
    std::set<const FieldDescriptor*> by_position;
    std::set<const FieldDescriptor*> by_name;
  };

  // Moves past `length` characters and the white space after them.
  void Skip(size_t length) {
    rest_ = absl::StripLeadingAsciiWhitespace(rest_.substr(length));
  }

  bool Take(char mark) {
    if (rest_.empty() || rest_[0] != mark) return false;
    Skip(1);
    return true;
  }

  absl::Status Error(absl::string_view cause) const {
    return absl::InvalidArgumentError(absl::StrCat(
        rest_.empty()
            ? "at the end"
            : absl::StrCat("at character ", text_.size() - rest_.size() + 1),
        ": ", cause));
  }

  // A measure opens with a name and a bracket. A number may be a name too: inf.
  static bool OpensMeasure(absl::string_view text) {
    const char next = AfterName(text);
    return next == '(' || next == '{' || next == ':' ||
           KindNamed(LeadingName(text)) != nullptr;
  }

  absl::Status ReadFamily(v1::Measure& measure, int depth) {
    if (depth > kMostNestedMeasures) {
      return Error(absl::StrCat("the measures are nested more than ",
                                kMostNestedMeasures, " deep"));
    }
    const absl::string_view name = LeadingName(rest_);
    const FieldDescriptor* kind = KindNamed(name);
    if (!HasShortForm(kind)) return Error(UnknownFamily(name));
    Skip(name.size());
    if (!Take('(')) return Error("write it as " + Signature(kind));
    Message* own = v1::Measure::GetReflection()->MutableMessage(&measure, kind);
    Call call = {kind, HoldsMeasures(kind) ? &measure : own};
    if (Take(')')) return absl::OkStatus();
    do {
      LOCALMASS_ASSIGN_OR_RETURN(
          const FieldDescriptor* field,
          AfterName(rest_) == '=' ? TakeName(call) : NextPosition(call));
      LOCALMASS_RETURN_IF_ERROR(ReadValues(call, field, depth));
    } while (Take(','));
    if (Take(')')) return absl::OkStatus();
    return Error("a comma or a closing parenthesis is missing; write it as " +
                 Signature(kind));
  }

  absl::StatusOr<const FieldDescriptor*> TakeName(Call& call) {
    const absl::string_view name = LeadingName(rest_);
    const auto field =
        absl::c_find_if(call.parameters, [&](const FieldDescriptor* each) {
          return absl::EqualsIgnoreCase(ParameterName(each), name);
        });
    if (field == call.parameters.end()) {
      return Error(absl::StrCat(Signature(call.kind), " has no parameter ",
                                Quoted(name)));
    }
    if (call.by_position.contains(*field) ||
        !call.by_name.insert(*field).second) {
      return GivenTwice(call, *field);
    }
    Skip(name.size());
    Take('=');
    return *field;
  }

  absl::StatusOr<const FieldDescriptor*> NextPosition(Call& call) {
    if (rest_.empty() || rest_[0] == ',' || rest_[0] == ')')
      return Error("a value is missing; write it as " + Signature(call.kind));
    const FieldDescriptor* field = call.parameters.back();
    if (HoldsMeasures(field) && field->is_repeated()) {
      // Any number of measures may follow, so the value's type says which
      // parameter it is. Each weight may then stand beside its component.
      const absl::string_view first =
          absl::StripLeadingAsciiWhitespace(rest_.substr(rest_[0] == '['));
      if (!OpensMeasure(first)) field = call.parameters.front();
      if (call.by_name.contains(field)) return GivenTwice(call, field);
    } else if (!call.by_name.empty()) {
      return Error("a value without a name follows one with a name in " +
                   Signature(call.kind));
    } else if (call.positions_used == call.parameters.size()) {
      return Error("the values are too many for " + Signature(call.kind));
    } else {
      field = call.parameters[call.positions_used++];
    }
    call.by_position.insert(field);
    return field;
  }

  absl::Status GivenTwice(const Call& call,
                          const FieldDescriptor* field) const {
    return Error(absl::StrCat(ParameterName(field), " is given twice in ",
                              Signature(call.kind)));
  }

  // "the scale of normal(loc, scale)"
  static std::string Describe(const Call& call, const FieldDescriptor* field) {
    return absl::StrCat("the ", ParameterName(field), " of ",
                        Signature(call.kind));
  }

  absl::Status ReadValues(const Call& call, const FieldDescriptor* field,
                          int depth) {
    if (!field->is_repeated() && absl::StartsWith(rest_, "["))
      return Error(Describe(call, field) + " cannot be a list");
    const bool is_list = Take('[');
    do {
      LOCALMASS_RETURN_IF_ERROR(HoldsMeasures(field)
                                    ? ReadInnerMeasure(call, field, depth)
                                    : ReadNumber(call, field));
    } while (is_list && Take(','));
    if (!is_list || Take(']')) return absl::OkStatus();
    return Error("a comma or a ] is missing in " + Describe(call, field));
  }

  absl::Status ReadNumber(const Call& call, const FieldDescriptor* field) {
    if (OpensMeasure(rest_))
      return Error(Describe(call, field) + " must be a number, not a measure");
    const absl::string_view word = absl::StripTrailingAsciiWhitespace(
        rest_.substr(0, rest_.find_first_of(",)]")));
    if (word.empty()) return Error(Describe(call, field) + " lacks a number");
    const absl::StatusOr<double> value = ParseNumber(word);
    if (!value.ok()) {
      return Error(absl::StrCat("for ", Describe(call, field), ", ",
                                value.status().message()));
    }
    Skip(word.size());
    if (field->is_repeated()) {
      call.family->GetReflection()->AddDouble(call.family, field, *value);
    } else {
      call.family->GetReflection()->SetDouble(call.family, field, *value);
    }
    return absl::OkStatus();
  }

  absl::Status ReadInnerMeasure(const Call& call, const FieldDescriptor* field,
                                int depth) {
    if (!OpensMeasure(rest_)) {
      return Error(Describe(call, field) +
                   " must be written out, as normal(0, 1) is");
    }
    const auto* reflection = call.family->GetReflection();
    auto& inner = static_cast<v1::Measure&>(
        field->is_repeated() ? *reflection->AddMessage(call.family, field)
                             : *reflection->MutableMessage(call.family, field));
    const char next = AfterName(rest_);
    if (next != '{' && next != ':') return ReadFamily(inner, depth + 1);
    const size_t length = ProtoTextLength(rest_);
    const absl::Status status = ParseProtoText(rest_.substr(0, length), inner);
    if (!status.ok())
      return Error(absl::StrCat("in the protobuf text, ", status.message()));
    Skip(length);
    return absl::OkStatus();
  }

  absl::string_view text_;
  absl::string_view rest_ = text_;
};

}  // namespace

bool IsShortForm(absl::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  return AfterName(text) == '(' || HasShortForm(KindNamed(text));
}

absl::StatusOr<v1::Measure> ParseShortForm(absl::string_view text) {
  return ShortFormParser(text).Parse();
}

std::vector<std::string> ShortFormSignatures() {
  std::vector<std::string> signatures;
  for (const FieldDescriptor* kind : ShortFormKinds())
    signatures.push_back(Signature(kind));
  return signatures;
}

}  // namespace localmass::io
