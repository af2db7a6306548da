#include "server/convert/factor.h"

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/exec/status_macros.h"
#include "server/convert/request.h"

namespace localmass::server {
namespace {

using MadeFactor = absl::StatusOr<core::Factor>;

absl::Status Missing(const FieldPath& path, absl::string_view choices) {
  return absl::InvalidArgumentError(absl::StrCat(
      path.ToString(), " is missing or empty; it needs ", choices));
}

std::vector<std::string> Names(
    const google::protobuf::RepeatedPtrField<std::string>& names) {
  return {names.begin(), names.end()};
}

MadeFactor Regression(const v1::Regression& regression, const FieldPath& path) {
  core::Regression made{.design = ToCore(regression.design()),
                        .response = ToCore(regression.response())};
  if (regression.has_noise_scale()) made.noise_scale = regression.noise_scale();
  switch (regression.family()) {
    case v1::Regression::FAMILY_GAUSSIAN:
      return made;
    case v1::Regression::FAMILY_LOGISTIC:
      made.family = core::Regression::kLogistic;
      return made;
    case v1::Regression::FAMILY_POISSON:
      made.family = core::Regression::kPoisson;
      return made;
    default:
      return Missing(path.Field("family"),
                     "FAMILY_GAUSSIAN, FAMILY_LOGISTIC or FAMILY_POISSON");
  }
}

MadeFactor Constraint(const v1::Constraint& constraint, const FieldPath& path) {
  if (constraint.has_half_space()) {
    const auto& set = constraint.half_space();
    return core::Constraint{core::HalfSpace{ToCore(set.normal()), set.offset()},
                            constraint.temperature()};
  }
  if (!constraint.has_inequality())
    return Missing(path, "a half_space or an inequality");
  const auto& set = constraint.inequality();
  return core::Constraint{
      core::Inequality{set.expression(), Names(set.parameters())},
      constraint.temperature()};
}

}  // namespace

absl::StatusOr<core::Factor> ToCore(const v1::Factor& factor,
                                    const FieldPath& path) {
  switch (factor.kind_case()) {
    case v1::Factor::kRegression:
      return Regression(factor.regression(), path.Field("regression"));
    case v1::Factor::kFormula: {
      const v1::Formula& formula = factor.formula();
      return core::Formula{formula.log_likelihood(),
                           Names(formula.parameters()),
                           Names(formula.columns()), ToCore(formula.data())};
    }
    case v1::Factor::kPowerLog: {
      const v1::PowerLog& power_log = factor.power_log();
      return core::PowerLog{ToCore(power_log.center()), power_log.power(),
                            power_log.log_power()};
    }
    case v1::Factor::kConstraint:
      return Constraint(factor.constraint(), path.Field("constraint"));
    case v1::Factor::KIND_NOT_SET:
      break;
  }
  return Missing(path, "a regression, a formula, a power_log or a constraint");
}

absl::StatusOr<std::vector<core::Factor>> FactorsOf(
    const v1::Posterior& posterior, const FieldPath& path) {
  std::vector<core::Factor> factors(posterior.factors_size());
  for (int i = 0; i < posterior.factors_size(); ++i) {
    LOCALMASS_ASSIGN_OR_RETURN(
        factors[i], ToCore(posterior.factors(i), path.Field("factors", i)));
  }
  return factors;
}

}  // namespace localmass::server
