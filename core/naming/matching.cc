#include "core/naming/matching.h"

#include <algorithm>
#include <map>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/exec/input_checks.h"
#include "core/exec/status_macros.h"
#include "core/naming/indexed_name.h"

namespace localmass::core {
namespace {

struct CoordinateRun {
  const Variable* variable = nullptr;
  int64_t first = 0;
  int64_t size = 0;
};
using Layout = std::map<std::string_view, CoordinateRun>;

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
    if (!variable.labels.empty() && std::ssize(variable.labels) != size) {
      return refuse(ElementName(list, i), ".labels has ",
                    variable.labels.size(),
                    " values; it must have none, or one for each of the ", size,
                    " elements");
    }
    if (!layout
             .try_emplace(variable.name, CoordinateRun{&variable, first, size})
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

absl::StatusOr<Matching> ByName(const NamedCoordinates& target,
                                const NamedCoordinates& approximation) {
  LOCALMASS_ASSIGN_OR_RETURN(Alignment alignment,
                             Align(target.variables, approximation.variables));
  if (alignment.variables.empty()) {
    const auto first_label = [](const std::vector<Variable>& variables) {
      return variables[0].labels.empty() ? variables[0].name
                                         : variables[0].labels[0];
    };
    return absl::InvalidArgumentError(absl::StrCat(
        "approximation.variables (\"", first_label(approximation.variables),
        "\" first) has no name in common with target.variables (\"",
        first_label(target.variables), "\" first); it must have at least one"));
  }
  Matching matching{std::move(alignment), target.dimension};
  for (const MatchedVariable& variable : matching.variables) {
    matching.coordinates += variable.size;
  }
  return matching;
}

int64_t StartInTarget(const MatchedVariable& variable) {
  return variable.start.target;
}

const MatchedVariable& VariableAt(const Matching& matching,
                                  int64_t coordinate) {
  return std::ranges::upper_bound(matching.variables, coordinate, {},
                                  StartInTarget)[-1];
}

bool Fits(const NamedCoordinates& measure, int64_t dimension) {
  return measure.dimension == dimension ||
         (measure.dimension == 1 && measure.is_known);
}

}  // namespace

std::string Matching::NameOf(int64_t coordinate) const {
  const MatchedVariable& matched = VariableAt(*this, coordinate);
  return NameAt(*matched.variable, coordinate - matched.start.target);
}

std::string Matching::LabelOf(int64_t coordinate) const {
  const MatchedVariable& matched = VariableAt(*this, coordinate);
  if (matched.variable->labels.empty()) return "";
  const std::string& label =
      matched.variable->labels[coordinate - matched.start.target];
  return label == NameOf(coordinate) ? "" : label;
}

std::vector<Warning> Matching::Warnings() const {
  std::vector<Warning> warnings;
  if (std::optional<Warning> guess = WarningOfGuesses())
    warnings.push_back(*std::move(guess));
  if (target_only.empty() && approximation_only.empty()) return warnings;
  warnings.push_back(
      {"UNMATCHED_VARIABLES",
       absl::StrCat(
           "Variables or elements that the other measure lacks were not "
           "compared: ",
           target_only.size(), " of the target's and ",
           approximation_only.size(), " of the approximation's.")});
  return warnings;
}

absl::StatusOr<Matching> MatchCoordinates(
    const NamedCoordinates& target, const NamedCoordinates& approximation) {
  LOCALMASS_ASSIGN_OR_RETURN(
      const Layout p,
      LayOut("target.variables", target.variables, target.dimension));
  LOCALMASS_ASSIGN_OR_RETURN(
      const Layout q, LayOut("approximation.variables", approximation.variables,
                             approximation.dimension));
  if (!p.empty() && !q.empty()) {
    return ByName(target, approximation);
  }

  const int64_t dimension = std::max(target.dimension, approximation.dimension);
  if (!Fits(target, dimension) || !Fits(approximation, dimension)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "approximation has dimension ", approximation.dimension,
        "; it must have the target's, which is ", target.dimension,
        ", unless both name their variables, or one of them has a single value "
        "for each parameter and so applies to any dimension"));
  }
  Matching matching{{}, dimension, dimension};
  const NamedCoordinates& named = p.empty() ? approximation : target;
  if (named.dimension == dimension) {
    for (const auto& [name, run] : p.empty() ? q : p) {
      matching.variables.push_back(
          {run.variable, run.size, {run.first, run.first}});
    }
    std::ranges::sort(matching.variables, {}, StartInTarget);
  }
  if (matching.variables.empty()) {
    static const auto* const kNameless = new Variable;
    matching.variables.push_back({kNameless, dimension});
  }
  return matching;
}

}  // namespace localmass::core
