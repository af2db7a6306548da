#include "core/density/likelihood.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/exec/field_error.h"
#include "core/exec/input_checks.h"
#include "core/exec/limits.h"
#include "core/exec/status_macros.h"
#include "core/measure/matrix_check.h"
#include "core/measure/node.h"

namespace localmass::core {
namespace {

constexpr size_t kMostFactors = 1000;
constexpr double kLargestPower = 1e6;

// A list whose length is a factor's dimension.
struct DimensionSource {
  const char* field;
  int64_t length;
  bool stretches;  // One value serves for all coordinates.
};

DimensionSource DimensionSourceOf(const Factor& factor) {
  if (const auto* regression = std::get_if<Regression>(&factor)) {
    return {"regression.design", regression->design.columns, false};
  }
  if (const auto* formula = std::get_if<Formula>(&factor)) {
    return {"formula.parameters", std::ssize(formula->parameters), false};
  }
  if (const auto* power_log = std::get_if<PowerLog>(&factor)) {
    return {"power_log.center", std::ssize(power_log->center), true};
  }
  const auto& set = std::get<Constraint>(factor).set;
  if (const auto* inequality = std::get_if<Inequality>(&set)) {
    return {"constraint.inequality.parameters",
            std::ssize(inequality->parameters), false};
  }
  return {"constraint.half_space.normal",
          std::ssize(std::get<HalfSpace>(set).normal), true};
}

double CostToPrepare(const Factor& factor) {
  if (const auto* regression = std::get_if<Regression>(&factor)) {
    return static_cast<double>(regression->design.values.size());
  }
  return std::holds_alternative<PowerLog>(factor) ? 10 : 1000;
}

absl::StatusOr<Expression> Compiled(Formula formula) {
  LOCALMASS_ASSIGN_OR_RETURN(Program program,
                             Compile("log_likelihood", formula.log_likelihood,
                                     formula.parameters, formula.columns));
  Matrix& data = formula.data;
  if (formula.columns.empty() && data.rows == 0 && data.values.empty()) {
    return Expression(std::move(program), {.rows = 1});
  }
  LOCALMASS_RETURN_IF_ERROR(CheckMatrix("data", data));
  if (data.columns != std::ssize(formula.columns)) {
    return FieldError("columns", " has ", formula.columns.size(),
                      " names; it must have one for each of the data's ",
                      data.columns);
  }
  return Expression(std::move(program), std::move(data));
}

absl::StatusOr<Likelihood::NamedPowerLog> Checked(const PowerLog& factor,
                                                  size_t dimension) {
  LOCALMASS_RETURN_IF_ERROR(CheckValues("center", factor.center, Rule::kReal));
  for (const auto& [name, value] : {std::pair("power", factor.power),
                                    std::pair("log_power", factor.log_power)}) {
    if (std::abs(value) <= kLargestPower) continue;
    return BadValue(name, value, "be a number within the limit of +-1e6");
  }
  Values center = factor.center;
  center.resize(dimension, Broadcast(factor.center)[0]);
  return Likelihood::NamedPowerLog{std::move(center), factor.power,
                                   factor.log_power};
}

absl::Status CheckAndAdd(Factor factor, const std::string& name,
                         Likelihood& likelihood) {
  if (auto* regression = std::get_if<Regression>(&factor)) {
    auto made = RegressionLikelihood::Of(std::move(*regression));
    if (!made.ok()) return Within("regression", made.status());
    likelihood.regressions.push_back(*std::move(made));
  } else if (auto* formula = std::get_if<Formula>(&factor)) {
    auto made = Compiled(std::move(*formula));
    if (!made.ok()) return Within("formula", made.status());
    likelihood.formulas.push_back({*std::move(made), name});
  } else if (const auto* power_log = std::get_if<PowerLog>(&factor)) {
    auto made = Checked(*power_log, likelihood.dimension);
    if (!made.ok()) return Within("power_log", made.status());
    likelihood.power_logs.emplace_back(*std::move(made)).name = name;
  } else {
    auto made = Wall::Of(std::get<Constraint>(factor), likelihood.dimension);
    if (!made.ok()) return Within("constraint", made.status());
    likelihood.walls.emplace_back(*std::move(made)).name = name;
  }
  return absl::OkStatus();
}

// Sets each NaN of `values` to -infinity, or refuses it where it matters.
absl::Status SettleNans(const Expression& expression, absl::string_view name,
                        absl::string_view field, const PointBlock& points,
                        const double* logs, const double* margins,
                        double* values, Likelihood::Outcome& outcome) {
  for (size_t i = 0; i < points.count; ++i) {
    if (!std::isnan(values[i])) continue;
    values[i] = kLogZero;
    if (logs[i] == kLogZero || margins[i] < 0) continue;
    // Tracing is slow, and a block's points are much alike.
    if (outcome.overflows++ > 0) continue;
    const Values point = points.Point(i);
    // With no NaN in any row, infinities of both signs were summed.
    const Expression::Undefined found =
        expression.FindUndefined(point).value_or(
            Expression::Undefined{"the sum over its rows", true});
    outcome.first_overflow = OfUndefinedFormula(
        FieldError(absl::StrCat(name, field), " is NaN at ",
                   expression.DescribePoint(point),
                   ", where the prior has mass. It arises at ", found.place));
    if (!found.by_overflow) return outcome.first_overflow;
  }
  return absl::OkStatus();
}

// Traces only the first zero, since that is slow.
std::optional<Warning> WarnOfRoundedZero(
    const Likelihood::NamedFormula& formula, const PointBlock& points,
    const double* logs, const double* margins, const double* values) {
  for (size_t i = 0; i < points.count; ++i) {
    if (values[i] != kLogZero || logs[i] == kLogZero || margins[i] < 0)
      continue;
    const Values point = points.Point(i);
    const std::optional<std::string> place =
        formula.expression.FindRoundedZero(point);
    if (!place) break;
    return Warning{
        "ZERO_BY_ROUNDING",
        absl::StrCat(formula.name,
                     ".formula.log_likelihood takes the logarithm of a number "
                     "that has rounded to 0, at ",
                     *place, " for ", formula.expression.DescribePoint(point),
                     ". Such points were given no mass, so an answer is wrong "
                     "if they matter to it. Write that part in logarithms.")};
  }
  return std::nullopt;
}

}  // namespace

absl::Status Improper(absl::string_view reason) {
  return FieldError(
      "factors",
      " make the posterior improper, with no finite normaliser: ", reason);
}

double Likelihood::NamedPowerLog::At(double log_distance) const {
  if (log_distance == kLogZero) {
    const double growth = power != 0 ? -power : log_power;
    return growth == 0 ? 0 : growth * kInfinity;
  }
  return power * log_distance +
         (log_power == 0 ? 0
                         : log_power * std::log(LogAddExp(1, -log_distance)));
}

absl::StatusOr<int64_t> Likelihood::DimensionOf(
    absl::Span<const Factor> factors, int64_t prior_dimension) {
  if (factors.size() > kMostFactors) {
    return FieldError("factors", " has ", factors.size(),
                      " values, past the limit of ", kMostFactors);
  }
  int64_t dimension = prior_dimension;
  std::string source = prior_dimension > 1 ? "prior" : "";
  for (size_t i = 0; i < factors.size(); ++i) {
    const auto [field, length, stretches] = DimensionSourceOf(factors[i]);
    if (stretches && length <= 1) continue;
    const std::string path =
        absl::StrCat(ElementName("factors", i), ".", field);
    if (length < 1) {
      return FieldError(path, " has no parameter; it must have at least one");
    }
    if (source.empty()) {
      source = path;
      dimension = length;
    } else if (length != dimension) {
      return FieldError(path, " has dimension ", length,
                        "; it must have that of ", source, ", which is ",
                        dimension);
    }
  }
  if (dimension <= kMostSampledDimensions) return dimension;
  return FieldError(source, " has dimension ", dimension,
                    ", past a posterior's limit of ", kMostSampledDimensions);
}

absl::StatusOr<std::shared_ptr<const Likelihood>> Likelihood::Of(
    std::vector<Factor> factors, size_t dimension, Work& work) {
  Likelihood likelihood{.dimension = dimension};
  for (size_t i = 0; i < factors.size(); ++i) {
    LOCALMASS_RETURN_IF_ERROR(likelihood.AddFactor(
        std::move(factors[i]), ElementName("factors", i), work));
  }
  return std::make_shared<const Likelihood>(std::move(likelihood));
}

absl::Status Likelihood::AddFactor(Factor factor, const std::string& name,
                                   Work& work) {
  LOCALMASS_RETURN_IF_ERROR(work.Spend(CostToPrepare(factor)));
  return Within(name, CheckAndAdd(std::move(factor), name, *this));
}

absl::StatusOr<Likelihood::Outcome> Likelihood::AddValues(
    const PointBlock& points, double* logs, double* margins) const {
  Outcome outcome;
  Values values(points.count);
  // Half-spaces come first: they may fence in an inequality's domain.
  for (const bool inequalities : {false, true}) {
    for (const Wall& wall : walls) {
      if (wall.inequality.has_value() != inequalities) continue;
      wall.Margins(points, values.data());
      if (inequalities) {
        LOCALMASS_RETURN_IF_ERROR(SettleNans(
            *wall.inequality, wall.name, ".constraint.inequality.expression",
            points, logs, margins, values.data(), outcome));
      }
      for (size_t i = 0; i < points.count; ++i) {
        if (wall.IsHard()) {
          margins[i] = std::min(margins[i], values[i]);
        } else {
          logs[i] -=
              std::min(Softplus(-values[i] / wall.temperature), -kLogFloor);
        }
      }
    }
  }
  for (const RegressionLikelihood& regression : regressions) {
    regression.AddValues(points, logs);
  }
  for (const NamedFormula& formula : formulas) {
    const auto& [expression, name] = formula;
    std::ranges::fill(values, 0);
    expression.AddValues(points, values.data());
    if (expression.may_round_to_zero() && !outcome.rounded_zero) {
      outcome.rounded_zero =
          WarnOfRoundedZero(formula, points, logs, margins, values.data());
    }
    LOCALMASS_RETURN_IF_ERROR(
        SettleNans(expression, name, ".formula.log_likelihood", points, logs,
                   margins, values.data(), outcome));
    for (size_t i = 0; i < points.count; ++i) {
      logs[i] = std::min(logs[i], values[i]) == kLogZero ? kLogZero
                                                         : logs[i] + values[i];
    }
  }
  return outcome;
}

void Likelihood::AddValuesOrZero(const PointBlock& point, double& log) const {
  // A negative margin makes AddValues treat a NaN as no mass.
  double margin = -1;
  AddValues(point, &log, &margin).IgnoreError();
}

void Likelihood::AddDerivativesOfData(absl::Span<const double> point,
                                      size_t first, Derivatives& sum) const {
  for (const RegressionLikelihood& regression : regressions) {
    sum.Add(regression.Differentiate(point, sum.order()), 1, first);
  }
  for (const NamedFormula& formula : formulas) {
    sum.Add(formula.expression.Differentiate(point, sum.order()), 1, first);
  }
}

void Likelihood::AddPowerLogs(const PointBlock& points, double* logs) const {
  for (const NamedPowerLog& factor : power_logs) {
    for (size_t i = 0; i < points.count; ++i) {
      long double square = 0;  // Wide enough for the square of any double.
      for (size_t j = 0; j < dimension; ++j) {
        const long double step =
            (points.origin[j] - factor.center[j]) + points.Offsets(j)[i];
        square += step * step;
      }
      const double value = factor.At(static_cast<double>(std::log(square)) / 2);
      // Only rounding puts a point on a pole.
      logs[i] = value == kInfinity ? kLogZero : logs[i] + value;
    }
  }
}

Smoothness Likelihood::SmoothnessAt(absl::Span<const double> point) const {
  Smoothness smoothness = Smoothness::kSmooth;
  for (const NamedFormula& formula : formulas) {
    smoothness = std::min(smoothness, formula.expression.SmoothnessAt(point));
  }
  for (const Wall& wall : walls) {
    smoothness = std::min(smoothness, wall.SmoothnessAt(point));
  }
  return smoothness;
}

bool Likelihood::IsLogConcave() const {
  return formulas.empty() && power_logs.empty() && !HasCurvedWall();
}

bool Likelihood::HasCurvedWall() const {
  return std::ranges::any_of(
      walls, [](const Wall& wall) { return wall.inequality.has_value(); });
}

double Likelihood::Cost() const {
  double cost = 3 * static_cast<double>(power_logs.size());
  for (const auto& regression : regressions) cost += regression.cost();
  for (const auto& formula : formulas) cost += formula.expression.cost();
  for (const Wall& wall : walls) cost += wall.Cost();
  return cost;
}

double Likelihood::CostOfDerivatives() const {
  const auto d = static_cast<double>(dimension);
  double cost = (10 + d) * Cost();
  for (const auto& formula : formulas) {
    cost += formula.expression.CostOfSweep() * (1 + d / 10);
  }
  for (const Wall& wall : walls) {
    if (wall.inequality) cost += wall.inequality->CostOfSweep() * (1 + d / 10);
    cost += d * d / 10;
  }
  return cost;
}

double Likelihood::Rows() const {
  double rows = 1;
  for (const auto& regression : regressions) rows += regression.rows();
  for (const auto& formula : formulas) rows += formula.expression.rows();
  return rows;
}

}  // namespace localmass::core
