#include "client/io/model/prior.h"

#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "client/io/measure_argument.h"
#include "client/io/message_file.h"
#include "client/io/numbers.h"
#include "client/io/text.h"
#include "localmass/builders.h"

namespace localmass::io {
namespace {

constexpr double kDefaultWidth = 10;

// Of two digits, so that the prior that is printed is the one that is used.
double DefaultScale(double scale) {
  return ParseNumber(absl::StrFormat("%.2g", kDefaultWidth * scale))
      .value_or(kDefaultWidth);
}

// The measures as they were typed.
struct Choices {
  std::optional<std::string> shared;
  std::vector<std::optional<std::string>> own;  // One for each parameter.
};

absl::StatusOr<Choices> Assign(absl::Span<const std::string> arguments,
                               absl::Span<const std::string> parameters) {
  Choices choices;
  choices.own.resize(parameters.size());
  for (const std::string& argument : arguments) {
    std::optional<std::string>* choice = &choices.shared;
    absl::string_view measure = argument;
    for (size_t i = 0; i < parameters.size(); ++i) {
      absl::string_view rest = argument;
      if (!absl::ConsumePrefix(&rest, parameters[i])) continue;
      rest = absl::StripLeadingAsciiWhitespace(rest);
      if (!absl::ConsumePrefix(&rest, "=")) continue;
      choice = &choices.own[i];
      measure = absl::StripLeadingAsciiWhitespace(rest);
    }
    if (choice == &choices.shared && !IsMessageFile(argument) &&
        argument.find('=') < argument.find_first_of("({")) {
      return absl::InvalidArgumentError(
          absl::StrCat(Quoted(argument), " names none of the parameters ",
                       Listed(parameters)));
    }
    if (choice->has_value()) {
      return absl::InvalidArgumentError(
          absl::StrCat(Quoted(argument), " and ", Quoted(**choice),
                       " are for the same parameters"));
    }
    choice->emplace(measure);
  }
  return choices;
}

// A saved fit may be the next one's prior, but only for the same parameters.
absl::StatusOr<Prior> JointPrior(const std::string& argument,
                                 absl::Span<const std::string> parameters) {
  absl::StatusOr<v1::Measure> measure = ReadMeasure(argument);
  if (!measure.ok()) return measure.status();
  std::vector<std::string> names;
  for (const v1::Variable& variable : measure->variables())
    names.push_back(variable.name());
  if (!names.empty() && !absl::c_equal(names, parameters)) {
    return absl::InvalidArgumentError(
        absl::StrCat("it is a measure of ", Listed(names),
                     ", but the parameters are ", Listed(parameters)));
  }
  measure->clear_variables();
  return Prior{*std::move(measure), argument};
}

absl::StatusOr<Prior> IndependentPrior(const Choices& choices,
                                       absl::Span<const std::string> parameters,
                                       absl::Span<const double> scales) {
  std::vector<v1::Measure> factors;
  std::vector<double> default_scales(parameters.size());
  std::vector<std::string> defaulted;
  std::vector<std::string> phrases;
  for (size_t i = 0; i < parameters.size(); ++i) {
    std::optional<std::string> text =
        choices.own[i] ? choices.own[i] : choices.shared;
    if (!text) {
      default_scales[i] = DefaultScale(scales[i]);
      defaulted.push_back(parameters[i]);
      text = absl::StrCat("normal(0, ", default_scales[i], ")");
    }
    absl::StatusOr<v1::Measure> factor = ReadMeasure(*text);
    if (!factor.ok()) return factor.status();
    factors.push_back(*std::move(factor));
    phrases.push_back(absl::StrCat(parameters[i], " ~ ", *text));
  }
  const std::string list = absl::StrJoin(phrases, ", ");
  if (defaulted.empty()) return Prior{Product(std::move(factors)), list};
  if (defaulted.size() < parameters.size()) {
    return Prior{
        Product(std::move(factors)),
        absl::StrCat(list, " (the default for ", Listed(defaulted), ")"),
        default_scales};
  }
  return Prior{Normal(0, default_scales),
               list + " (the default; --prior sets another)", default_scales};
}

}  // namespace

absl::StatusOr<Prior> ChoosePrior(absl::Span<const std::string> arguments,
                                  absl::Span<const std::string> parameters,
                                  absl::Span<const double> scales) {
  const absl::StatusOr<Choices> choices = Assign(arguments, parameters);
  if (!choices.ok()) return choices.status();
  if (choices->shared && arguments.size() == 1)
    return JointPrior(*choices->shared, parameters);
  return IndependentPrior(*choices, parameters, scales);
}

}  // namespace localmass::io
