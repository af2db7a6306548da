#include "server/convert/variables.h"

#include <map>
#include <string>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace localmass::server {
namespace {

// An error travels in a header, so a name in it must be short and printable.
std::string Quoted(absl::string_view name) {
  constexpr size_t kLongest = 64;
  return absl::StrCat("\"", absl::CHexEscape(name.substr(0, kLongest)),
                      name.size() > kLongest ? "...\"" : "\"");
}

absl::Status Invalid(const FieldPath& path, absl::string_view problem) {
  return absl::InvalidArgumentError(
      absl::StrCat(path.ToString(), " ", problem));
}

}  // namespace

absl::Status CheckVariables(const v1::Measure& measure, int64_t dimension,
                            const FieldPath& path) {
  if (measure.variables().empty()) return absl::OkStatus();
  std::map<absl::string_view, int> index_of_name;
  double covered = 0;  // A double, because shapes can overflow any integer.
  for (int i = 0; i < measure.variables_size(); ++i) {
    const v1::Variable& variable = measure.variables(i);
    const FieldPath place = path.Field("variables", i);
    if (variable.name().empty()) {
      return Invalid(place.Field("name"), "is empty; a variable needs a name");
    }
    const auto [first, is_new] = index_of_name.emplace(variable.name(), i);
    if (!is_new) {
      return Invalid(place.Field("name"),
                     absl::StrCat("is ", Quoted(variable.name()),
                                  ", as is that of variables[", first->second,
                                  "]; names must differ"));
    }
    double size = 1;
    for (int axis = 0; axis < variable.shape_size(); ++axis) {
      if (variable.shape(axis) <= 0) {
        return Invalid(
            place.Field("shape", axis),
            absl::StrCat("is ", variable.shape(axis), "; it must be positive"));
      }
      size *= static_cast<double>(variable.shape(axis));
    }
    if (!variable.labels().empty() && variable.labels_size() != size) {
      return Invalid(place.Field("labels"),
                     absl::StrFormat("has %d values; it must have none, or one "
                                     "for each of the %.15g elements",
                                     variable.labels_size(), size));
    }
    if (!variable.dimensions().empty() && !variable.shape().empty() &&
        variable.dimensions_size() != variable.shape_size()) {
      return Invalid(
          place.Field("dimensions"),
          absl::StrFormat("has %d values; it must have none, or one "
                          "for each of the %d axes",
                          variable.dimensions_size(), variable.shape_size()));
    }
    covered += size;
  }
  if (covered == static_cast<double>(dimension)) return absl::OkStatus();
  return Invalid(path.Field("variables"),
                 absl::StrFormat("cover %.15g coordinates; they must cover the "
                                 "measure's dimension, which is %d",
                                 covered, dimension));
}

std::vector<core::Variable> VariablesOf(const v1::Measure& measure) {
  std::vector<core::Variable> variables;
  variables.reserve(measure.variables_size());
  for (const v1::Variable& variable : measure.variables()) {
    variables.push_back(
        {variable.name(),
         {variable.shape().begin(), variable.shape().end()},
         {variable.labels().begin(), variable.labels().end()},
         {variable.dimensions().begin(), variable.dimensions().end()}});
  }
  return variables;
}

}  // namespace localmass::server
