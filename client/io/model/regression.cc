#include <cmath>
#include <optional>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "client/io/model/levels.h"
#include "client/io/model/likelihood.h"
#include "client/io/text.h"

namespace localmass::io {
namespace {

constexpr char kIntercept[] = "intercept";

// A column of the design: a column of numbers, or the indicator of a level.
struct Term {
  size_t column;
  std::optional<size_t> level;
};

struct Design {
  RegressionFamily family;
  bool intercept;
  bool drop_missing;
  std::vector<Coding> codings;  // The response comes first.
  std::vector<Term> terms;
};

std::pair<v1::Regression::Family, const char*> SchemaAndName(
    RegressionFamily family) {
  if (family == RegressionFamily::kLogistic)
    return {v1::Regression::FAMILY_LOGISTIC, "logistic"};
  if (family == RegressionFamily::kPoisson)
    return {v1::Regression::FAMILY_POISSON, "Poisson"};
  return {v1::Regression::FAMILY_GAUSSIAN, "Gaussian"};
}

// The service would refuse these too, but could not say where in the file.
const char* ResponseFault(RegressionFamily family, double value) {
  if (family == RegressionFamily::kLogistic && value != 0 && value != 1)
    return " is neither 0 nor 1; --categorical codes two other values as those";
  if (family == RegressionFamily::kPoisson &&
      (value < 0 || value != std::floor(value)))
    return " is not a count";
  return nullptr;
}

absl::StatusOr<v1::Factor> OnRowsOf(DataTable& table, const Design& design) {
  const auto read = table.Read(design.codings, design.drop_missing);
  if (!read.ok()) return read.status();
  v1::Factor factor;
  v1::Regression& regression = *factor.mutable_regression();
  regression.set_family(SchemaAndName(design.family).first);
  v1::Matrix& matrix = *regression.mutable_design();
  matrix.set_rows(std::ssize(read->rows));
  matrix.set_columns(std::ssize(design.terms) + (design.intercept ? 1 : 0));
  for (size_t row = 0; row < read->rows.size(); ++row) {
    if (const char* fault = ResponseFault(design.family, read->at(row, 0))) {
      return absl::InvalidArgumentError(
          table.CellText(read->rows[row], design.codings[0].column) + fault);
    }
    regression.add_response(read->at(row, 0));
    if (design.intercept) matrix.add_values(1);
    for (const auto& [column, level] : design.terms) {
      const double value = read->at(row, column);
      if (level) {
        matrix.add_values(value == static_cast<double>(*level) ? 1 : 0);
      } else {
        matrix.add_values(value);
      }
    }
  }
  return factor;
}

absl::StatusOr<std::vector<std::string>> ResponseAndPredictors(
    DataTable& table, const TableModelOptions& options) {
  absl::StatusOr<std::vector<std::string>> columns =
      options.predictors.empty() ? table.Predictors(options.response)
                                 : options.predictors;
  if (!columns.ok()) return columns;
  std::set<absl::string_view> taken = {options.response};
  for (const std::string& name : options.predictors) {
    if (taken.insert(name).second) continue;
    return absl::InvalidArgumentError(absl::StrCat(
        "--predictors names ", Quoted(name),
        name == options.response ? ", which is the response" : " twice"));
  }
  columns->insert(columns->begin(), options.response);
  return columns;
}

absl::Status AddResponse(const Design& design, TableLikelihood& likelihood) {
  const Coding& response = design.codings[0];
  if (!response.is_category) return absl::OkStatus();
  if (design.family != RegressionFamily::kLogistic) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the response ", response.column, " holds categories (",
        Listed(response.levels), "), which only --family logistic takes"));
  }
  const absl::StatusOr<std::string> sentence = DescribeTwoLevels(response);
  if (sentence.ok()) likelihood.codings.push_back(*sentence);
  return sentence.status();
}

void AddTerms(Design& design, TableLikelihood& likelihood) {
  if (design.intercept) likelihood.parameters.emplace_back(kIntercept);
  // Without an intercept, the first category's levels take its place.
  bool has_constant = design.intercept;
  for (size_t column = 1; column < design.codings.size(); ++column) {
    const auto& [name, is_category, levels] = design.codings[column];
    if (!is_category) {
      design.terms.push_back({column});
      likelihood.parameters.push_back(name);
      continue;
    }
    for (size_t level = has_constant ? 1 : 0; level < levels.size(); ++level) {
      design.terms.push_back({column, level});
      likelihood.parameters.push_back(
          absl::StrCat(name, "[", levels[level], "]"));
    }
    if (!has_constant) {
      likelihood.codings.push_back(name + " has a parameter for every level");
    } else if (levels.size() == 1) {
      likelihood.codings.push_back(absl::StrCat(name, " is always ", levels[0],
                                                ", and so has no parameter"));
    } else {
      likelihood.codings.push_back(
          absl::StrCat(name, " has the reference level ", levels[0]));
    }
    has_constant = true;
  }
}

absl::Status CheckParameters(const std::vector<std::string>& parameters) {
  if (parameters.empty() || parameters.size() > kMaxParameters) {
    return absl::InvalidArgumentError(
        absl::StrCat("the model would have ", parameters.size(),
                     " parameters, and must have "
                     "from 1 to ",
                     kMaxParameters, "; choose columns with --predictors"));
  }
  std::set<absl::string_view> taken;
  for (const std::string& name : parameters) {
    if (taken.insert(name).second) continue;
    return absl::InvalidArgumentError(absl::StrCat(
        "two parameters would be named ", Quoted(name), "; rename that column",
        name == kIntercept ? ", or give --no-intercept" : ""));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<TableLikelihood> RegressionLikelihood(
    DataTable& table, const TableModelOptions& options) {
  const auto columns = ResponseAndPredictors(table, options);
  if (!columns.ok()) return columns.status();
  auto codings = table.Code(*columns, options.categorical);
  if (!codings.ok()) return codings.status();
  Design design = {*options.family, options.intercept, options.drop_missing,
                   *std::move(codings)};
  TableLikelihood likelihood = {
      .description = absl::StrCat(SchemaAndName(design.family).second,
                                  " regression of ", options.response)};
  absl::Status status = AddResponse(design, likelihood);
  AddTerms(design, likelihood);
  status.Update(CheckParameters(likelihood.parameters));
  if (!status.ok()) return status;
  likelihood.on_rows_of = [design](DataTable& rows) {
    return OnRowsOf(rows, design);
  };
  return likelihood;
}

}  // namespace localmass::io
