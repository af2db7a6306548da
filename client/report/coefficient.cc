#include "client/report/coefficient.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "client/report/number_text.h"
#include "client/report/report.h"

namespace localmass::report {
namespace {

using LossResponse = v1::EstimateMassIndexResponse;

struct ExcessRange {
  double least;
  double greatest;
};

// Absent unless lambda was read from the sampler's levels.
std::optional<ExcessRange> FittedRange(const LossResponse& response) {
  std::optional<ExcessRange> range;
  if (response.basis() == v1::BASIS_DERIVED) return range;
  for (const v1::Tempering::Level& level : response.tempering().levels()) {
    if (!level.fitted()) continue;
    if (!range) range = ExcessRange{level.excess(), level.excess()};
    range->least = std::min(range->least, level.excess());
    range->greatest = std::max(range->greatest, level.excess());
  }
  return range;
}

std::string RangeText(const ExcessRange& range) {
  return absl::StrCat(Rounded(range.least, 2), " to ",
                      Rounded(range.greatest, 2));
}

std::string IntervalText(const v1::Estimate& estimate) {
  return absl::StrCat("[", Rounded(estimate.lower(), 4), ", ",
                      Rounded(estimate.upper(), 4), "]");
}

double HalfDimension(const LossResponse& response) {
  return static_cast<double>(response.loss_parameters()) / 2;
}

bool IsNotAMinimum(const LossResponse& response) {
  return Warns(response.warnings(), "NOT_A_MINIMUM");
}

std::string Lambda(const LossResponse& response) {
  if (IsNotAMinimum(response)) return "none: not a minimum";
  const v1::Estimate& lambda = response.exponent();
  if (response.has_exponent()) {
    if (lambda.lower() == lambda.upper()) return Rounded(lambda.value());
    return absl::StrCat(Rounded(lambda.value(), 4), "  ", IntervalText(lambda));
  }
  if (!response.has_exponent_upper_bound()) return "undetermined";
  return "undetermined, at most " + Rounded(response.exponent_upper_bound());
}

std::string Multiplicity(const LossResponse& response) {
  return Rounded(response.log_index().value() + 1);
}

std::string BesideRegular(const LossResponse& response) {
  if (response.basis() == v1::BASIS_DERIVED &&
      response.exponent().value() == HalfDimension(response))
    return " That is d/2, as at a regular minimum.";
  return absl::StrCat(" A regular minimum would have d/2 = ",
                      Rounded(HalfDimension(response)), ".");
}

}  // namespace

Coefficient::Coefficient(const v1::EstimateMassIndexRequest& request,
                         v1::EstimateMassIndexResponse index)
    : response(std::move(index)), loss(request.loss().formula().text()) {
  const auto& names = request.loss().formula().parameters();
  const auto& center = request.center();
  for (int i = 0; i < names.size(); ++i) {
    const double value =
        center.empty() ? 0 : center[std::min(i, center.size() - 1)];
    absl::StrAppend(&point, i == 0 ? "" : ", ", names[i], " = ", Exact(value));
  }
}

std::vector<Row> LevelRows(const v1::Tempering& tempering, int most) {
  std::vector<Row> rows = {
      {"e", "effective lambda", "95% interval", "mass under e", "fitted"}};
  const int levels = tempering.levels_size();
  const int shown = std::min(levels, most);
  for (int i = 0; i < shown; ++i) {
    const v1::Tempering::Level& level =
        tempering.levels(i * (levels - 1) / std::max(shown - 1, 1));
    rows.push_back({Rounded(level.excess(), 2),
                    Rounded(level.effective_coefficient().value(), 4),
                    IntervalText(level.effective_coefficient()),
                    FromLog(level.log_mass().value(), 2),
                    level.fitted() ? "yes" : "no"});
  }
  return rows;
}

std::vector<Row> Rows(const Coefficient& coefficient) {
  const LossResponse& response = coefficient.response;
  std::vector<Row> rows = {{"lambda", Lambda(response)}};
  if (IsNotAMinimum(response)) return rows;
  rows.push_back({"m", response.has_log_index() ? Multiplicity(response)
                                                : "could not be told"});
  rows.push_back({"d/2", Rounded(HalfDimension(response))});
  rows.push_back({"basis", EnumWord(v1::Basis_Name(response.basis()))});
  if (const auto range = FittedRange(response))
    rows.push_back({"read over e", RangeText(*range)});
  if (response.has_tempering()) {
    rows.push_back({"scale", Rounded(response.tempering().scale())});
    rows.push_back({"gradients", Count(response.tempering().gradients())});
  }
  return rows;
}

std::vector<std::string> Notes(const Coefficient& coefficient) {
  const LossResponse& response = coefficient.response;
  std::vector<std::string> notes;
  if (!IsNotAMinimum(response)) {
    notes.emplace_back(
        "The volume on which the loss is within e of its minimum shrinks like "
        "e^lambda (log 1/e)^(m - 1).");
  }
  notes.insert(notes.end(), response.derivation().begin(),
               response.derivation().end());
  return notes;
}

std::string Conclusion(const Coefficient& coefficient) {
  const LossResponse& response = coefficient.response;
  if (IsNotAMinimum(response))
    return "The point is not a minimum of the loss, so it has no learning "
           "coefficient.";
  if (response.regime() == LossResponse::REGIME_ATOM) {
    return "The loss keeps its least value on a set of positive volume, so "
           "lambda is 0." +
           BesideRegular(response);
  }
  if (!response.has_exponent()) {
    return absl::StrCat(
        "The learning coefficient is undetermined",
        response.has_exponent_upper_bound()
            ? ", but is at most " + Rounded(response.exponent_upper_bound())
            : "",
        ".", BesideRegular(response));
  }
  const auto range = FittedRange(response);
  const v1::Estimate& lambda = response.exponent();
  return Sentence(absl::StrCat(
      range ? "judging by e from " + RangeText(*range) + ", " : "",
      "the learning coefficient is ",
      lambda.lower() == lambda.upper()
          ? Rounded(lambda.value())
          : absl::StrCat(Rounded(lambda.value(), 4), " (95% interval ",
                         Rounded(lambda.lower(), 4), " to ",
                         Rounded(lambda.upper(), 4), ")"),
      response.has_log_index()
          ? ", with multiplicity m = " + Multiplicity(response)
          : "; m could not be told",
      ".", BesideRegular(response)));
}

std::string Csv(const Coefficient& coefficient) {
  const LossResponse& response = coefficient.response;
  const bool is_told = response.has_exponent();
  const std::optional<ExcessRange> range = FittedRange(response);
  const v1::Tempering& tempering = response.tempering();
  return CommaSeparated(
      {{"lambda", "lambda_lower", "lambda_upper", "lambda_upper_bound", "m",
        "half_dimension", "regime", "basis", "least_excess", "greatest_excess",
        "scale", "gradients"},
       {ExactIf(is_told, response.exponent().value()),
        ExactIf(is_told, response.exponent().lower()),
        ExactIf(is_told, response.exponent().upper()),
        ExactIf(response.has_exponent_upper_bound(),
                response.exponent_upper_bound()),
        ExactIf(response.has_log_index(), response.log_index().value() + 1),
        Exact(HalfDimension(response)),
        EnumWord(LossResponse::Regime_Name(response.regime())),
        EnumWord(v1::Basis_Name(response.basis())),
        range ? Exact(range->least) : "", range ? Exact(range->greatest) : "",
        ExactIf(response.has_tempering(), tempering.scale()),
        response.has_tempering() ? absl::StrCat(tempering.gradients()) : ""}});
}

}  // namespace localmass::report
