// The factories of measures that hold no other measure and no matrix.

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/exec/field_error.h"
#include "core/exec/input_checks.h"
#include "core/exec/status_macros.h"
#include "core/measure/node.h"

namespace localmass::core {
namespace {

template <typename... Lists>
absl::StatusOr<Measure> FromFamily(absl::string_view name, Lists... lists) {
  std::vector<Values> parameters;
  (parameters.push_back(std::move(lists)), ...);
  return MeasureOfFamily(*FindFamily(name), std::move(parameters));
}

int64_t DimensionOfPoint(const Values& point) {
  return std::max<int64_t>(static_cast<int64_t>(point.size()), 1);
}

}  // namespace

absl::StatusOr<Measure> MeasureOfFamily(const Family& family,
                                        std::vector<Values> parameters) {
  FamilyNode node{&family, std::move(parameters)};
  size_t longest = 0;
  for (size_t k = 0; k < node.parameters.size(); ++k) {
    const Family::Parameter& parameter = family.parameters[k];
    Values& list = node.parameters[k];
    if (list.empty()) {
      if (!parameter.if_empty) {
        return FieldError(parameter.name,
                          " is empty; it must have at least one value");
      }
      list = {*parameter.if_empty};
    }
    LOCALMASS_RETURN_IF_ERROR(
        CheckValues(parameter.name, list, parameter.rule));
    const size_t dimension = node.parameters[longest].size();
    if (list.size() > 1 && dimension > 1 && list.size() != dimension) {
      return FieldError(parameter.name, " has ", list.size(),
                        " values; it must have one, or as many as ",
                        family.parameters[longest].name, ", which has ",
                        dimension);
    }
    if (list.size() > dimension) longest = k;
  }
  const auto dimension = static_cast<int64_t>(node.parameters[longest].size());
  for (int64_t i = 0; family.check && i < dimension; ++i) {
    LOCALMASS_RETURN_IF_ERROR(family.check(node.ArgumentsAt(i), i));
  }
  if (&family == &kNormalOrAtomFamily &&
      std::ranges::count(node.parameters[1], 0.0) == 0) {
    node.family = &kNormalFamily;
  }
  return MakeMeasure({.dimension = dimension, .kind = std::move(node)});
}

int64_t Measure::dimension() const { return node_->dimension; }

absl::StatusOr<Measure> Normal(Values loc, Values scale) {
  return FromFamily("normal", std::move(loc), std::move(scale));
}

absl::StatusOr<Measure> Laplace(Values loc, Values scale) {
  return FromFamily("laplace", std::move(loc), std::move(scale));
}

absl::StatusOr<Measure> Cauchy(Values loc, Values scale) {
  return FromFamily("cauchy", std::move(loc), std::move(scale));
}

absl::StatusOr<Measure> Horseshoe(Values loc, Values scale) {
  return FromFamily("horseshoe", std::move(loc), std::move(scale));
}

absl::StatusOr<Measure> LogNormal(Values loc, Values scale) {
  return FromFamily("log_normal", std::move(loc), std::move(scale));
}

absl::StatusOr<Measure> StudentT(Values dof, Values loc, Values scale) {
  return FromFamily("student_t", std::move(dof), std::move(loc),
                    std::move(scale));
}

absl::StatusOr<Measure> Uniform(Values lower, Values upper) {
  return FromFamily("uniform", std::move(lower), std::move(upper));
}

absl::StatusOr<Measure> Gamma(Values shape, Values rate) {
  return FromFamily("gamma", std::move(shape), std::move(rate));
}

absl::StatusOr<Measure> Beta(Values alpha, Values beta) {
  return FromFamily("beta", std::move(alpha), std::move(beta));
}

absl::StatusOr<Measure> HalfNormal(Values scale) {
  return FromFamily("half_normal", std::move(scale));
}

absl::StatusOr<Measure> HalfCauchy(Values scale) {
  return FromFamily("half_cauchy", std::move(scale));
}

absl::StatusOr<Measure> HalfStudentT(Values dof, Values scale) {
  return FromFamily("half_student_t", std::move(dof), std::move(scale));
}

absl::StatusOr<Measure> Exponential(Values rate) {
  return FromFamily("exponential", std::move(rate));
}

absl::StatusOr<Measure> InverseGamma(Values shape, Values scale) {
  return FromFamily("inverse_gamma", std::move(shape), std::move(scale));
}

absl::StatusOr<Measure> LogUniform(Values lower, Values upper) {
  return FromFamily("log_uniform", std::move(lower), std::move(upper));
}

absl::StatusOr<Measure> HardConcrete(Values logit, Values scale,
                                     const HardConcreteShape& shape) {
  LOCALMASS_RETURN_IF_ERROR(
      CheckValue("temperature", shape.temperature, Rule::kShape));
  if (!(shape.lower <= 0 && shape.lower >= -1e6)) {
    return BadValue("lower", shape.lower, "lie between -1e6 and 0");
  }
  if (!(shape.upper >= 1 && shape.upper <= 1e6)) {
    return BadValue("upper", shape.upper, "lie between 1 and 1e6");
  }
  return FromFamily("hard_concrete", std::move(logit), std::move(scale),
                    Values{shape.temperature}, Values{shape.lower},
                    Values{shape.upper});
}

absl::StatusOr<Measure> Atom(Values location) {
  LOCALMASS_RETURN_IF_ERROR(CheckValues("location", location, Rule::kReal));
  return MakeMeasure({.dimension = DimensionOfPoint(location),
                      .kind = AtomNode{std::move(location)}});
}

absl::StatusOr<Measure> Radial(Values center, double exponent,
                               double log_exponent, double max_radius) {
  LOCALMASS_RETURN_IF_ERROR(CheckValues("center", center, Rule::kReal));
  LOCALMASS_RETURN_IF_ERROR(CheckValue("max_radius", max_radius, Rule::kScale));
  if (!(exponent >= 0 && exponent <= 1e9)) {
    return BadValue("exponent", exponent, "lie between 0 and 1e9");
  }
  if (!(log_exponent <= exponent && log_exponent >= -1e9)) {
    return BadValue("log_exponent", log_exponent,
                    absl::StrCat("lie between -1e9 and the exponent, which is ",
                                 ExactText(exponent)));
  }
  if (exponent == 0 && log_exponent == 0) {
    return BadValue("log_exponent", log_exponent,
                    "be negative where the exponent is 0");
  }
  return MakeMeasure(
      {.dimension = DimensionOfPoint(center),
       .kind = RadialNode{std::move(center),
                          {exponent, log_exponent, max_radius}}});
}

}  // namespace localmass::core
