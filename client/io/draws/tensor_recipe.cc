#include "client/io/draws/tensor_recipe.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "client/io/text.h"

namespace localmass::io {
namespace {

using Transform = double (*)(double);

Transform FindTransform(absl::string_view name) {
  if (name == "softplus") {
    return [](double x) {
      return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x)));
    };
  }
  if (name == "exp") return [](double x) { return std::exp(x); };
  if (name == "sqrt") return [](double x) { return std::sqrt(x); };
  return nullptr;
}

absl::Status Malformed(absl::string_view cause) {
  return absl::InvalidArgumentError(
      absl::StrCat(cause, "; write it as in #", TensorRecipe::kExample));
}

}  // namespace

absl::StatusOr<TensorRecipe> TensorRecipe::Parse(absl::string_view text) {
  std::map<absl::string_view, absl::string_view> fields;
  for (const absl::string_view field : absl::StrSplit(text, ',')) {
    const auto [key, value] = std::pair<absl::string_view, absl::string_view>(
        absl::StrSplit(field, absl::MaxSplits('=', 1)));
    fields[absl::StripAsciiWhitespace(key)] = absl::StripAsciiWhitespace(value);
  }
  absl::string_view scale = fields["scale"];
  TensorRecipe recipe;
  recipe.loc = std::string(fields["loc"]);
  if (recipe.loc.empty() || scale.empty() || absl::c_count(text, ',') != 1) {
    return Malformed("after the # come one loc and one scale");
  }
  if (absl::StrContains(recipe.loc, '(')) {
    return Malformed("only the scale takes a transform");
  }
  for (size_t open = scale.find('('); open != scale.npos;
       open = scale.find('(')) {
    const absl::string_view name = scale.substr(0, open);
    const Transform transform = FindTransform(name);
    if (transform == nullptr) {
      return Malformed(Quoted(name) + " is not softplus, exp or sqrt");
    }
    if (!absl::ConsumeSuffix(&scale, ")")) {
      return Malformed("a parenthesis is not closed at the end");
    }
    recipe.transforms.push_back(transform);
    scale = absl::StripAsciiWhitespace(scale.substr(open + 1));
  }
  absl::c_reverse(recipe.transforms);
  recipe.scale = std::string(scale);
  if (absl::c_count(recipe.loc, '*') != absl::c_count(recipe.scale, '*')) {
    return Malformed("loc and scale need equally many stars");
  }
  return recipe;
}

double TensorRecipe::Scale(double stored) const {
  for (const Transform transform : transforms) stored = transform(stored);
  return stored;
}

}  // namespace localmass::io
