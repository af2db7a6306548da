#include "client/io/draws/tensor_formula.h"

#include <map>
#include <optional>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/charconv.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "client/io/draws/select.h"
#include "client/io/text.h"
#include "core/exec/status_macros.h"
#include "core/formula/program_builder.h"

namespace localmass::io {
namespace {

constexpr char kHowToMultiply[] = "to multiply, put spaces around the *";
// The search for a name's end takes time quadratic in this.
constexpr size_t kLongestTensorFormula = 2000;

bool MayEndAName(char c) {
  return absl::ascii_isspace(c) || absl::StrContains("+-/^(),|", c);
}

// Finds the patterns in a formula, and hides each behind a name of the same
// length that the formula language accepts.
class PatternScanner {
 public:
  PatternScanner(absl::string_view text, const Tensors& tensors)
      : text_(text), tensors_(tensors), masked_(text) {}

  absl::Status Run() {
    bool awaits_value = true;
    for (size_t at = 0; at < text_.size();) {
      const char c = text_[at];
      size_t length = 0;
      if (absl::ascii_isspace(c)) {
        ++at;
        continue;
      }
      if (!awaits_value || c == ')') {
        if (c == '*' && !IsBetweenSpaces(at))
          return absl::InvalidArgumentError(kHowToMultiply);
        awaits_value = c != ')';
      } else if (length = LengthOfCall(at); length == 0) {
        LOCALMASS_ASSIGN_OR_RETURN(length, TakeValue(at));
        awaits_value = length == 0;
      }
      at += std::max<size_t>(length, 1);
    }
    return absl::OkStatus();
  }

  const std::string& masked() const { return masked_; }
  // By where they start.
  const std::map<size_t, absl::string_view>& patterns() const {
    return patterns_;
  }

 private:
  bool IsBetweenSpaces(size_t at) const {
    return at > 0 && at + 1 < text_.size() &&
           absl::ascii_isspace(text_[at - 1]) &&
           absl::ascii_isspace(text_[at + 1]);
  }

  // Of a function's name and its parenthesis, or 0.
  size_t LengthOfCall(size_t at) const {
    const size_t open = text_.find('(', at);
    return open != text_.npos && core::IsIdentifier(absl::StripAsciiWhitespace(
                                     text_.substr(at, open - at)))
               ? open + 1 - at
               : 0;
  }

  static size_t LengthOfNumber(absl::string_view text) {
    if (text.empty() || !(absl::ascii_isdigit(text[0]) || text[0] == '.'))
      return 0;
    double value = 0;
    const size_t length =
        absl::from_chars(text.data(), text.data() + text.size(), value).ptr -
        text.data();
    return length == text.size() || MayEndAName(text[length]) ? length : 0;
  }

  bool MatchesATensor(absl::string_view pattern) const {
    return absl::c_any_of(tensors_, [&](const auto& entry) {
      return MatchStars(pattern, entry.first).has_value();
    });
  }

  // The length of the number or pattern that starts here, or 0 for a mark. A
  // pattern is the longest text that a tensor matches.
  absl::StatusOr<size_t> TakeValue(size_t at) {
    const absl::string_view rest = absl::StripTrailingAsciiWhitespace(
        text_.substr(at, text_.find_first_of("(),", at) - at));
    const size_t number = LengthOfNumber(rest);
    // A tensor may be called 0, but in 1 / x the 1 is a number.
    const absl::string_view before =
        absl::StripTrailingAsciiWhitespace(text_.substr(0, at));
    const bool is_alone =
        number == rest.size() && (before.empty() || before.back() == '(');
    for (size_t length = rest.size(); length > (is_alone ? 0 : number);
         --length) {
      if ((length < rest.size() && !MayEndAName(rest[length])) ||
          !MatchesATensor(rest.substr(0, length))) {
        continue;
      }
      patterns_[at] = rest.substr(0, length);
      masked_.replace(at, length, length, '_');
      return length;
    }
    if (number > 0 || MayEndAName(text_[at])) return number;
    const absl::string_view word = rest.substr(0, rest.find_first_of(" \t"));
    const bool may_be_a_product = word.find('*', 1) != word.npos ||
                                  at + word.size() == text_.find('(', at);
    return absl::InvalidArgumentError(absl::StrCat(
        "no tensor matches ", Quoted(word),
        may_be_a_product ? absl::StrCat(" (", kHowToMultiply, ")") : "",
        ". Its tensors: ", TensorNames(tensors_)));
  }

  absl::string_view text_;
  const Tensors& tensors_;
  std::string masked_;
  std::map<size_t, absl::string_view> patterns_;
};

// Quotes the user's text in place of the masked one.
absl::Status Unmasked(const absl::Status& status, const std::string& masked,
                      absl::string_view text) {
  const core::Program hidden{.text = masked};
  const core::Program shown{.text = std::string(text)};
  std::string message(status.message());
  for (size_t at = 0; at < text.size(); ++at)
    absl::StrReplaceAll({{hidden.Place(at), shown.Place(at)}}, &message);
  return absl::InvalidArgumentError(message);
}

}  // namespace

absl::StatusOr<TensorFormula> TensorFormula::Parse(absl::string_view field,
                                                   absl::string_view text,
                                                   const Tensors& tensors) {
  if (text.size() > kLongestTensorFormula) {
    return absl::InvalidArgumentError(
        absl::StrCat(field, " is longer than the limit of ",
                     kLongestTensorFormula, " bytes"));
  }
  PatternScanner scanner(text, tensors);
  LOCALMASS_RETURN_IF_ERROR(At(field, scanner.Run()));
  const std::string& masked = scanner.masked();
  std::vector<std::string> patterns;
  core::ProgramBuilder builder;
  const auto resolve = [&](absl::string_view name) -> absl::StatusOr<int> {
    const auto found = scanner.patterns().find(name.data() - masked.data());
    if (found == scanner.patterns().end() ||
        found->second.size() != name.size())
      return absl::InvalidArgumentError("this is not the name of a tensor");
    auto same = absl::c_find(patterns, found->second);
    if (same == patterns.end()) same = patterns.emplace(same, found->second);
    return builder.Parameter(static_cast<int>(same - patterns.begin()));
  };
  const absl::StatusOr<int> result =
      core::Translate(field, masked, resolve, builder);
  if (!result.ok()) return Unmasked(result.status(), masked, text);
  core::Program program{std::string(text), patterns, builder.Finish(*result)};
  return TensorFormula{std::move(patterns),
                       core::Expression(std::move(program), {.rows = 1})};
}

std::string TensorNames(const Tensors& tensors) {
  std::vector<std::string> names;
  names.reserve(tensors.size());
  for (const auto& [name, tensor] : tensors) names.push_back(name);
  return names.empty() ? "none" : Listed(names);
}

}  // namespace localmass::io
