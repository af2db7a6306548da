#include "client/io/draws/tensor_recipe.h"

#include <map>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/exec/status_macros.h"

namespace localmass::io {
namespace {

constexpr char kExampleOfRecipe[] = "#loc=*.mu,scale=softplus(*.rho)";

using RecipeField = std::pair<absl::string_view, absl::string_view>;

// Splits at the commas that are outside parentheses.
std::vector<RecipeField> SplitFields(absl::string_view text) {
  std::vector<RecipeField> fields;
  size_t start = 0;
  int64_t depth = 0;
  for (size_t at = 0; at <= text.size(); ++at) {
    if (at < text.size() && (text[at] != ',' || depth > 0)) {
      depth += (text[at] == '(') - (text[at] == ')');
      continue;
    }
    const RecipeField field =
        absl::StrSplit(text.substr(start, at - start), absl::MaxSplits('=', 1));
    fields.emplace_back(absl::StripAsciiWhitespace(field.first),
                        absl::StripAsciiWhitespace(field.second));
    start = at + 1;
  }
  return fields;
}

bool IsOfARecipe(const RecipeField& field) {
  return !field.second.empty() &&
         (field.first == "loc" || field.first == "scale" ||
          field.first == "spike");
}

}  // namespace

absl::StatusOr<TensorRecipe> TensorRecipe::Parse(absl::string_view text,
                                                 const Tensors& tensors) {
  if (text.empty()) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the file does not say how it stores the weights' means and standard "
        "deviations; add that to its name, as in ",
        kExampleOfRecipe, ". Its tensors: ", TensorNames(tensors)));
  }
  if (absl::c_count(text, '(') > absl::c_count(text, ')'))
    return absl::InvalidArgumentError(
        "after the #, a parenthesis is not closed");
  const std::vector<RecipeField> list = SplitFields(text);
  std::map<absl::string_view, absl::string_view> fields(list.begin(),
                                                        list.end());
  if (!absl::c_all_of(list, IsOfARecipe) || fields.size() < list.size() ||
      !fields.contains("loc") || !fields.contains("scale")) {
    return absl::InvalidArgumentError(absl::StrCat(
        "after the #, give one loc, one scale and at most one spike, as in ",
        kExampleOfRecipe));
  }
  LOCALMASS_ASSIGN_OR_RETURN(
      TensorFormula loc, TensorFormula::Parse("loc", fields["loc"], tensors));
  LOCALMASS_ASSIGN_OR_RETURN(
      TensorFormula scale,
      TensorFormula::Parse("scale", fields["scale"], tensors));
  TensorRecipe recipe{std::move(loc), std::move(scale)};
  if (!fields.contains("spike")) return recipe;
  LOCALMASS_ASSIGN_OR_RETURN(
      TensorFormula inclusion,
      TensorFormula::Parse("spike", fields["spike"], tensors));
  // The formula language keeps the logarithm of a complement exact.
  LOCALMASS_ASSIGN_OR_RETURN(
      TensorFormula exclusion,
      TensorFormula::Parse(
          "spike", absl::StrCat("exp(log1m(", fields["spike"], "))"), tensors));
  recipe.gate = {std::move(inclusion), std::move(exclusion)};
  return recipe;
}

std::vector<std::string> TensorRecipe::Patterns() const {
  std::vector<std::string> all;
  for (const TensorFormula* formula :
       {&loc, &scale, gate ? &gate->inclusion : &scale}) {
    for (const std::string& pattern : formula->patterns) {
      if (!absl::c_linear_search(all, pattern)) all.push_back(pattern);
    }
  }
  return all;
}

bool LooksLikeARecipe(absl::string_view text) {
  return absl::c_any_of(SplitFields(text), IsOfARecipe);
}

}  // namespace localmass::io
