#include "core/audit/matching.h"

#include <algorithm>
#include <map>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/exec/input_checks.h"
#include "core/exec/status_macros.h"
#include "core/measure/node.h"

namespace localmass::core {
namespace {

struct Run {
  const Variable* variable = nullptr;
  int64_t first = 0;
  int64_t size = 0;
};
using Layout = std::map<std::string_view, Run>;

std::string ShapeText(const Variable& variable) {
  return absl::StrCat("[", absl::StrJoin(variable.shape, ","), "]");
}

absl::StatusOr<Layout> LayOut(const std::string& list,
                              const std::vector<Variable>& variables,
                              int64_t dimension) {
  const auto refuse = [](const auto&... words) {
    return absl::InvalidArgumentError(absl::StrCat(words...));
  };
  const auto refuse_cover = [&](const auto& covered) {
    return refuse(list, " covers ", covered,
                  " coordinates; it must cover the measure's dimension, which "
                  "is ",
                  dimension);
  };
  Layout layout;
  int64_t first = 0;
  for (size_t i = 0; i < variables.size(); ++i) {
    const Variable& variable = variables[i];
    if (variable.name.empty()) {
      return refuse(ElementName(list, i), ".name is empty; it must be given");
    }
    int64_t size = 1;
    for (const int64_t length : variable.shape) {
      if (length < 1) {
        return refuse(ElementName(list, i), ".shape is ", ShapeText(variable),
                      "; its lengths must be positive");
      }
      if (length > dimension / size) return refuse_cover("too many");
      size *= length;
    }
    if (!layout.try_emplace(variable.name, Run{&variable, first, size})
             .second) {
      return refuse(ElementName(list, i), ".name is \"", variable.name,
                    "\"; it must differ from the other variables' names");
    }
    first += size;
    if (first > dimension) return refuse_cover("too many");
  }
  if (!variables.empty() && first != dimension) return refuse_cover(first);
  return layout;
}

absl::StatusOr<Matching> ByName(const AuditOptions& options, const Layout& p,
                                const Layout& q, int64_t target_dimension) {
  Matching matching{.target_dimension = target_dimension};
  for (const Variable& variable : options.target_variables) {
    const auto other = q.find(variable.name);
    if (other == q.end()) {
      matching.target_only.push_back(variable.name);
      continue;
    }
    if (other->second.variable->shape != variable.shape) {
      return absl::InvalidArgumentError(absl::StrCat(
          "approximation.variables gives \"", variable.name, "\" the shape ",
          ShapeText(*other->second.variable),
          "; it must have the target's, which is ", ShapeText(variable)));
    }
    const Run& run = p.at(variable.name);
    matching.variables.push_back(
        {variable, run.size, run.first, other->second.first});
    matching.coordinates += run.size;
  }
  for (const Variable& variable : options.approximation_variables) {
    if (!p.contains(variable.name)) {
      matching.approximation_only.push_back(variable.name);
    }
  }
  if (matching.variables.empty()) {
    return absl::InvalidArgumentError(absl::StrCat(
        "approximation.variables (\"", matching.approximation_only[0],
        "\" first) has no name in common with target.variables (\"",
        matching.target_only[0], "\" first); it must have at least one"));
  }
  return matching;
}

bool Fits(const Measure& measure, int64_t dimension) {
  return measure.dimension() == dimension ||
         (measure.dimension() == 1 && !As<DrawsNode>(measure));
}

}  // namespace

std::string MatchedVariable::NameAt(int64_t offset) const {
  if (variable.shape.empty()) return variable.name;
  std::vector<int64_t> indices(variable.shape.size());
  for (size_t k = indices.size(); k-- > 0;) {
    indices[k] = offset % variable.shape[k];
    offset /= variable.shape[k];
  }
  return absl::StrCat(variable.name, "[", absl::StrJoin(indices, ","), "]");
}

std::string Matching::NameOf(int64_t coordinate) const {
  const MatchedVariable& variable = std::ranges::upper_bound(
      variables, coordinate, {}, &MatchedVariable::in_target)[-1];
  return variable.NameAt(coordinate - variable.in_target);
}

absl::StatusOr<Matching> MatchCoordinates(const Measure& target,
                                          const Measure& approximation,
                                          const AuditOptions& options) {
  LOCALMASS_ASSIGN_OR_RETURN(
      const Layout p,
      LayOut("target.variables", options.target_variables, target.dimension()));
  LOCALMASS_ASSIGN_OR_RETURN(
      const Layout q,
      LayOut("approximation.variables", options.approximation_variables,
             approximation.dimension()));
  if (!p.empty() && !q.empty()) {
    return ByName(options, p, q, target.dimension());
  }

  const int64_t dimension =
      std::max(target.dimension(), approximation.dimension());
  if (!Fits(target, dimension) || !Fits(approximation, dimension)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "approximation has dimension ", approximation.dimension(),
        "; it must have the target's, which is ", target.dimension(),
        ", unless both name their variables or one has one-value parameters"));
  }
  Matching matching{.target_dimension = dimension, .coordinates = dimension};
  const Measure& named = p.empty() ? approximation : target;
  if (named.dimension() == dimension) {
    for (const auto& [name, run] : p.empty() ? q : p) {
      matching.variables.push_back(
          {*run.variable, run.size, run.first, run.first});
    }
    std::ranges::sort(matching.variables, {}, &MatchedVariable::in_target);
  }
  if (matching.variables.empty()) {
    matching.variables.push_back({.size = dimension});
  }
  return matching;
}

}  // namespace localmass::core
